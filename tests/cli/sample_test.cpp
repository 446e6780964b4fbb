// zes-top's parts on made-up snapshots: the cases that a live run meets only by chance.
#include <sstream>

#include <gmock/gmock.h>

#include "support/temp_dir.hpp"
#include "zes-top/cli/options.hpp"
#include "zes-top/model/sampler.hpp"
#include "zes-top/os/beat.hpp"
#include "zes-top/os/privileges.hpp"
#include "zes-top/output/columns.hpp"
#include "zes-top/output/formats.hpp"

namespace zes::top {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// One engine at `time_us`, with each function's active time.
CardState card_at(std::uint64_t time_us, const std::vector<std::uint64_t>& active_us) {
  CardState card{.info = {.address = {0, 3, 0, 0}, .driver = "xe", .name = "Arc"},
                 .engines = std::vector<EngineId>{{0, EngineClass::compute, 0}},
                 .totals = Totals{time_us, {0}, FunctionTimes{active_us}}};
  card.totals->entitled_us = fail(Cause::unsupported, "no entitlement");
  for (std::uint32_t number = 0; const auto active : active_us) {
    card.functions->push_back({.address = PciAddress{0, 3, 0, number++}});
    card.totals->busy_us[0] += active;
  }
  return card;
}

DeviceSample sample_between(const CardState& before, const CardState& after) {
  return top::sample_between(&before, after);
}

std::string reason_of(const Share& share) { return share ? "" : share.error().reason; }

// An idle PF, a VF with an owner at 25%, and a VF that is new.
Sample small_sample() {
  auto device = sample_between(card_at(1000, {0, 0}), card_at(2000, {0, 250, 0}));
  device.functions[1].identity.owner = {"vm", "build \"7\""};
  for (auto& function : device.functions) {
    function.profile = {8, "low", 64};
    function.entitlement_use.clear();
  }
  return {.time = std::chrono::system_clock::time_point{1767268800s + 7ms},
          .interval = 1s,
          .backend = "sysfs",
          .devices = {device}};
}

TEST(SampleBetween, N1ShareIsActiveTimeOverElapsedTime) {
  const auto sample = sample_between(card_at(1000, {10, 20}), card_at(3000, {510, 1020}));
  EXPECT_EQ(sample.functions[0].busy[0], 0.25);
  EXPECT_EQ(sample.functions[1].busy[0], 0.5);
  EXPECT_EQ(sample.busy[0], 0.75);
}

TEST(SampleBetween, N7ASharedTimestampIsUnknown) {
  const auto sample = sample_between(card_at(1000, {10}), card_at(1000, {10}));
  EXPECT_THAT(reason_of(sample.busy[0]), HasSubstr("no time passed"));
  EXPECT_THAT(reason_of(sample.functions[0].busy[0]), HasSubstr("no time passed"));
}

TEST(SampleBetween, N9ADiscontinuityMakesTheIntervalUnknown) {
  auto after = card_at(2000, {10});
  after.discontinuities = 1;
  const auto sample = sample_between(card_at(1000, {0}), after);
  EXPECT_THAT(reason_of(sample.busy[0]), HasSubstr("reset"));
  EXPECT_THAT(reason_of(sample.functions[0].busy[0]), HasSubstr("reset"));
}

TEST(SampleBetween, N9ANewOrRecoveredDeviceIsUnknown) {
  auto lost = card_at(1000, {0});
  lost.totals = fail(Cause::lost, "unbound");
  const auto after = card_at(2000, {10});
  EXPECT_THAT(reason_of(top::sample_between(nullptr, after).busy[0]), HasSubstr("appeared"));
  EXPECT_THAT(reason_of(sample_between(lost, after).busy[0]), HasSubstr("became readable"));
  EXPECT_EQ(reason_of(sample_between(after, lost).busy[0]), "unbound");
}

TEST(SampleBetween, N9ANewProcessOrAReusedPidIsUnknownAndLeftOutOfTheSum) {
  const auto process = [](std::uint32_t pid, std::uint64_t since_us, std::uint64_t now_us) {
    return ProcessState{
        .pid = pid, .since_us = since_us, .timestamp_us = now_us, .busy_us = {now_us / 4}};
  };
  auto before = card_at(1000, {0});
  before.processes = std::vector{process(1, 0, 1000), process(2, 0, 1000)};
  auto after = card_at(2000, {0});
  after.processes = std::vector{process(1, 1500, 2000), process(2, 0, 2000), process(3, 0, 2000)};
  after.totals = fail(Cause::permission, "denied");

  const auto sample = sample_between(before, after);
  for (const std::size_t index : {0, 2}) {
    EXPECT_THAT(
        reason_of(find_share(sample.processes->at(index).busy, EngineClass::render).value()),
        HasSubstr("appeared"));
  }
  EXPECT_EQ(find_share(sample.partial.value().busy, EngineClass::render).value(), 0.25);
}

TEST(JsonView, WritesTheDocumentedKeysOnOneLine) {
  EXPECT_EQ(json_format.sample(small_sample(), {}),
            R"({"schema":1,"time":"2026-01-01T12:00:00.007Z","interval_s":1.0,"backend":"sysfs",)"
            R"("simulated":false,"devices":[{"address":"0000:03:00.0","name":"Arc","driver":"xe",)"
            R"("source":null,"state":"observed",)"
            R"("engines":[{"name":"ccs0","tile":0,"class":"compute","busy":0.25}],"functions":[)"
            R"({"function":0,"address":"0000:03:00.0","owner":null,)"
            R"("engines":[{"name":"ccs0","tile":0,"busy":0.0}],)"
            R"("mark":null,"quantum_ms":8,"priority":"low","vram_quota_bytes":64},)"
            R"({"function":1,"address":"0000:03:00.1","owner":{"kind":"vm","name":"build \"7\""},)"
            R"("engines":[{"name":"ccs0","tile":0,"busy":0.25}],)"
            R"("mark":null,"quantum_ms":8,"priority":"low","vram_quota_bytes":64},)"
            R"({"function":2,"address":"0000:03:00.2","owner":null,"engines":[{"name":"ccs0",)"
            R"("tile":0,"busy":null,"reason":"the VF appeared during the interval"}],)"
            R"("mark":null,"quantum_ms":8,"priority":"low","vram_quota_bytes":64}],)"
            R"("processes":[],"clocks":[],"memories":[],"powers":[],"temperatures":[],)"
            R"("fans":[],"link":null,"link_reason":"the card has no such sensor"}]})"
            "\n");
}

TEST(TableView, ShowsFunctionsByEnginesAndWhyAValueIsMissing) {
  EXPECT_THAT(table_format.sample(small_sample(), {.width = 80}),
              testing::EndsWith(R"(  % busy over 1.000 s
0000:03:00.0  Arc  (xe)
       Address       Owner      ccs0
PF     0000:03:00.0              0.0
VF 1   0000:03:00.1  build "7"  25.0
VF 2   0000:03:00.2              n/a
Total                           25.0

No engine is full: ccs0 is at 25%, led by build "7" with 25%
n/a: the VF appeared during the interval

)"));
}

TEST(TableView, KeepsEveryEngineWithinAnyWidth) {
  DeviceSample device{.functions = {{.identity = {.owner = {{"vm", std::string(90, 'x')}}}}}};
  for (std::uint32_t index = 0; index < 24; ++index) {
    device.identity.engines.push_back({index / 12, EngineClass::video, index});
    device.busy.emplace_back(1.0);
  }
  device.functions[0].busy = device.busy;
  for (const std::size_t width : {40, 80, 200}) {
    const auto text = table_format.sample({.devices = {device}}, {.width = width});
    for (const auto& engine : device.identity.engines) EXPECT_THAT(text, HasSubstr(engine.name()));
    std::istringstream lines{text};
    for (std::string line; std::getline(lines, line);) EXPECT_LE(line.size(), width) << line;
  }
}

TEST(FitColumns, CountsColumnsAndNotBytes) {
  EXPECT_EQ(fit_columns("café", 5), "café ");
  EXPECT_EQ(fit_columns("\u0915\u093f", 3), "\u0915\u093f ");  // a vowel sign that takes a column
  EXPECT_EQ(fit_columns("\u1112\u1161\u11ab", 3), "\u1112\u1161\u11ab ");  // one Hangul syllable
  EXPECT_EQ(fit_columns("東京都", 6), "東京都");
  EXPECT_EQ(fit_columns("東京都", 4), "東~ ");
}

TEST(Beat, MakesUpForLatenessButNotForAStall) {
  const Time due{10s};
  const auto next_after = [&](Time taken) {
    Beat beat{.interval = 1s, .start = due - 1s};
    beat.advance(taken);
    return beat.due();
  };
  EXPECT_EQ(next_after(due + 3ms), due + 1s);
  EXPECT_EQ(next_after(due + 7900ms), due + 8900ms);
}

TEST(ParseCommand, ALeadingZeroIsNotOctal) {
  const auto command = std::get<MonitorCommand>(parse_command({"-n", "010", "-s", "0100"}).value());
  EXPECT_EQ(command.count, 10);
  EXPECT_EQ(command.interval, 100ms);
}

TEST(OnlyRootControls, RefusesAFileInAFolderThatOthersMayWrite) {
  const test::TempDir dir;
  const auto file = dir.write("open/library", "");
  std::filesystem::permissions(dir.path() / "open", std::filesystem::perms::all);
  EXPECT_FALSE(only_root_controls(file));
}

}  // namespace
}  // namespace zes::top
