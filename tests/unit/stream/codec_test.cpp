#include <gtest/gtest.h>

#include "load.hpp"
#include "snapshot/lines.hpp"
#include "support/temp_dir.hpp"

namespace zes::stream {
namespace {

// The second line of data/v1.jsonl, a file that must never change.
std::string stored_line() {
  const auto text = test::read_file(ZES_TEST_SAMPLE);
  return text.substr(text.find('\n') + 1);
}

std::string stored_with(std::string_view from, std::string_view to) {
  auto line = stored_line();
  return line.replace(line.find(from), from.size(), to);
}

TEST(Codec, ReadsAndWritesTheStoredSampleOfVersion1) {
  const auto snapshot = decode(stored_line()).value();
  const auto& card = snapshot.cards.at(0);
  EXPECT_EQ(snapshot.elapsed, std::chrono::seconds{1});
  EXPECT_EQ(card.engines->at(1), (EngineId{1, EngineClass::compute, 0}));
  EXPECT_EQ(card.functions->at(1).owner.value(), (Owner{"vm", "café \"1\""}));
  EXPECT_EQ(card.totals->function_busy_us.value(), (FunctionTimes{{100'000, 0}, {0, 400'000}}));
  EXPECT_EQ(card.sensors.clocks->at(0).value->throttle, (Throttle{false, true, false, true}));
  EXPECT_EQ(card.sensors.memories->at(0).value.error().cause, Cause::permission);
  EXPECT_EQ(card.processes->at(0).busy_us[1], std::nullopt);
  EXPECT_EQ(encode(snapshot), stored_line());
}

TEST(Codec, IgnoresUnknownKeys) {
  const auto line = stored_with(R"("tiles")", R"("fans":[{"rpm":"[[[\""}],"tiles")");
  EXPECT_EQ(encode(decode(line).value()), stored_line());
}

TEST(Codec, RefusesANewerVersionByName) {
  const auto newer = decode(R"({"zes_snapshot":2,"cards":"all different"})");
  EXPECT_EQ(reason_of(newer), "snapshot version 2 is newer than version 1, which this build reads");
  EXPECT_EQ(newer.error().cause, Cause::unsupported);
}

TEST(Codec, NamesWhatIsDamaged) {
  const std::vector<std::array<std::string, 3>> cases{
      {"[100000,400000]", "[100000]", "'busy_us' does not match the engines"},
      {"[0,400000]]", "[0,400000,0]]", "'function_busy_us' does not match the functions"},
      {"[100000,400000]", "[-1,0]", "'busy_us' is not a whole number"},
      {"10000000", "9007199254740992", "'timestamp_us' is too large"},
      {R"("rcs0","1:ccs0")", R"("1:ccs0","rcs0")", "'engines' is not in ascending order"},
      {"1:ccs0", "2:ccs0", "'engines' names a tile that the card lacks"},
      {R"("tiles":2)", R"("tiles":4000000000)", "'tiles' is too large"},
      {R"({"error":1})", R"({"error":2})", "'error' is not in the list of errors"},
      {R"("functions":[)", R"("functions":[],"x":[)", "'functions' lacks the PF"},
      {R"("stream")", R"("river")", "'stream' is missing"}};
  for (const auto& [from, to, complaint] : cases) {
    EXPECT_EQ(reason_of(decode(stored_with(from, to))), "a snapshot is damaged: " + complaint);
  }
}

TEST(Codec, RefusesWhatIsTooLongOrTooDeep) {
  const auto nested = [](std::size_t depth) {
    const auto value = std::string(depth - 1, '[') + std::string(depth - 1, ']');
    return decode(stored_with(R"("stream")", R"("x":)" + value + R"(,"stream")"));
  };
  EXPECT_TRUE(nested(32));
  EXPECT_EQ(reason_of(nested(33)), "a line is nested more than 32 deep");
  EXPECT_EQ(reason_of(decode(std::string(max_line_bytes + 1, ' '))), "a line is longer than 4 MiB");

  auto crowded = load_at(0);
  crowded.cards[0].functions->resize(257);
  EXPECT_EQ(reason_of(decode(encode(crowded))), "a snapshot is damaged: 'functions' is too long");
}

TEST(Lines, AnOverlongLineIsOneErrorBeforeItEnds) {
  LineSplitter lines;
  const auto next = [&] {
    const auto line = lines.next();
    return line ? line->value_or("error") : "nothing";
  };
  lines.add("\none\ntw");
  EXPECT_EQ(next(), "one");
  EXPECT_EQ(next(), "nothing");
  lines.add(std::string(max_line_bytes, 'o'));
  EXPECT_EQ(next(), "error");
  lines.add(std::string(max_line_bytes + 1, 'o'));
  EXPECT_EQ(next(), "nothing");
  lines.add("o\nthree\n");
  EXPECT_EQ(next(), "three");
}

}  // namespace
}  // namespace zes::stream
