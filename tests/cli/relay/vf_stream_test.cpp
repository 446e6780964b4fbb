// What the stream of one VF holds, and what it must not.

#include "zes-top/publish/vf_stream.hpp"

#include "cli/relay/publish_fixture.hpp"

namespace zes::test {
namespace {

class VfStreams : public PublishFixture {
 protected:
  // Replaced whole, so that the publisher sees no state in between.
  std::string name_holder(const std::string& entry) const {
    std::filesystem::rename(dir.write("draft", entry), path("owners.toml"));
    return path("owners.toml");
  }

  // VF 1 is 40% busy, so its totals tell from when they count.
  static void expect_nothing_from_before(const Snapshot& line,
                                         std::chrono::system_clock::time_point change) {
    const auto since = std::chrono::system_clock::now() - change;
    EXPECT_LE(std::chrono::microseconds{totals(line).busy_us[0]}, since * 0.41);
  }
};

TEST_F(VfStreams, HoldNothingOfOthersInTheirBytes) {
  const auto server = serve({file("host"), vf1 + file("f"), vf1 + socket("s")});
  let_samples_pass(lines_in("host"), 2);
  const auto host = read_file(path("host"));
  for (const auto& bytes : {read_file(path("f")), Client{path("s")}.raw_line()}) {
    for (const std::string secret :
         {"tenant-a", "tenant-b", "03:00.0", "03:00.2", "host-job", "61.25", ":3145728",
          R"("quantum_ms":7777)", R"("entitled_us":[)"}) {
      EXPECT_NE(host.find(secret), std::string::npos) << secret;
      EXPECT_EQ(bytes.find(secret), std::string::npos) << secret;
    }
    const auto line = decoded(bytes);
    EXPECT_NE(line.stream, decoded(host).stream);
    ASSERT_EQ(line.cards.size(), 1);
    EXPECT_EQ(line.cards[0].info.address.str(), "0000:03:00.1");
    ASSERT_EQ(line.cards[0].functions.value().size(), 1);
    EXPECT_EQ(line.cards[0].functions->front().vram_quota_bytes.value(), 2 << 20);
    EXPECT_EQ(totals(line).busy_us, totals(line).function_busy_us.value().at(0));
  }
}

TEST_F(VfStreams, StartAtZeroFromTheMomentOfEachConnection) {
  const auto server = serve({vf1 + socket("s")}, "-s 300");
  const Client earlier{path("s")};
  const auto earlier_stream = earlier.next().stream;
  earlier.next();
  std::this_thread::sleep_for(std::chrono::milliseconds{100});  // well after a sample

  const auto connected = std::chrono::system_clock::now();
  const Client later{path("s")};
  const auto first = later.next();
  EXPECT_NE(first.stream, earlier_stream);
  EXPECT_EQ(totals(first).busy_us[0], 0);
  EXPECT_EQ(totals(first).timestamp_us, 1);
  EXPECT_EQ(first.elapsed.count(), 0);
  expect_nothing_from_before(later.next(), connected);
  expect_share([&] { return later.next(); }, 0.4);
  EXPECT_EQ(earlier.next().stream, earlier_stream);
}

TEST_F(VfStreams, StartAnewWhenTheHolderChangesOrLeaves) {
  const auto server = serve({vf1 + file("f"), vf1 + socket("s"), "03:00.2=" + file("neighbour")},
                            "-s 20 --owners " + name_holder(R"("03:00.1" = "first")"));
  const auto neighbours_stream = lines_in("neighbour")().stream;
  const Client client{path("s")};
  for (const bool on_socket : {false, true}) {
    const auto source = on_socket ? Source{[&] { return client.next(); }} : lines_in("f");
    for (const char* entry : {R"("03:00.1" = "second")", ""}) {
      const auto recent = std::chrono::system_clock::now();
      const auto before = first_that(source, [&](const Snapshot& line) {
        return line.time > recent && totals(line).busy_us[0] > 40'000;
      });
      const auto changed = std::chrono::system_clock::now();
      name_holder(entry);
      const auto after =
          first_that(source, [&](const Snapshot& line) { return line.stream != before.stream; });
      if (on_socket) expect_nothing_from_before(after, changed);
      expect_share(source, 0.4);
    }
  }
  EXPECT_EQ(lines_in("neighbour")().stream, neighbours_stream);
}

// Files of one VF that began together would agree if their totals told its past. By chance, two
// numbers come this close less than once in ten million runs.
TEST_F(VfStreams, TellNothingOfThePastInAFileThoughNoHandOverWasSeen) {
  const auto server = serve({vf1 + file("f"), vf1 + file("g")}, "-s 3600000");
  const auto one = lines_in("f")();
  const auto other = lines_in("g")();
  const auto apart = [](std::int64_t a, std::int64_t b) { return std::abs(a - b) > 1'000'000; };
  EXPECT_PRED2(apart, totals(one).busy_us[0], totals(other).busy_us[0]);
  EXPECT_PRED2(apart, totals(one).timestamp_us, totals(other).timestamp_us);
  EXPECT_PRED2(apart, one.elapsed.count(), other.elapsed.count());
  EXPECT_LE(totals(one).busy_us[0], totals(one).timestamp_us);
}

TEST_F(VfStreams, StartAnewWhenTheirFileIsRemoved) {
  const auto server = serve({vf1 + file("f")});
  const auto before = lines_in("f")().stream;
  dir.remove("f");
  EXPECT_NE(lines_in("f")().stream, before);
}

TEST_F(VfStreams, FollowTheVfThroughEnableAndDisable) {
  std::string changes;
  for (int step = 1; step < 600; ++step) {
    changes +=
        "{ at_s = " + std::to_string(step * 0.2) + ", vfs = " + std::to_string(step % 2) + " },";
  }
  use_scenario(R"([[device]]
    engines = ["ccs0"]
    load = [{ function = 1, engine = "ccs0", percent = 40 }]
    vf_change = [)" +
               changes + "]");
  const auto server = serve({vf1 + socket("s"), "03:00.2=" + file("never")});
  EXPECT_EQ(lines_in("never")().absence.value_or(Error{}).cause, Cause::unavailable);

  const Client client{path("s")};
  const auto source = [&] { return client.next(); };
  const auto enabled = first_that(source, has_totals);
  const auto disabled = first_that(source, std::not_fn(has_totals));
  EXPECT_EQ(disabled.cards.at(0).totals.error().cause, Cause::unavailable);
  const auto again = first_that(source, has_totals);
  EXPECT_NE(again.stream, enabled.stream);
  EXPECT_EQ(totals(again).busy_us[0], 0);
}

// One card with one VF, sample by sample.
class VfSteps : public testing::Test {
 protected:
  static constexpr PciAddress vf{0, 3, 0, 1};

  Snapshot step(std::uint64_t time_us, std::uint64_t busy_us) {
    card.totals = {time_us, {busy_us + 9}, FunctionTimes{{9, busy_us}}};
    return again();
  }

  Snapshot again() {
    watch.update({.interval = std::chrono::seconds{1}, .cards = {card}});
    return decoded(bytes = encode(reader.next(watch)));
  }

  CardState card{.info = {.address = {0, 3, 0, 0}},
                 .engines = std::vector<EngineId>(1),
                 .functions = std::vector<FunctionState>{{}, {.address = vf}}};
  top::VfWatch watch{vf};
  top::VfStream reader;
  std::string bytes;
};

TEST_F(VfSteps, TheSampleThatShowsANewHolderMayBeTheOldOnesAndDoesNotCount) {
  const auto before = step(1000, 500).stream;
  card.functions->back().detected_owner = {"vm", "hidden by --owners"};
  EXPECT_NE(step(2000, 600).stream, before);
  EXPECT_EQ(totals(step(3000, 650)).busy_us[0], 0);
  const auto line = step(4000, 670);
  EXPECT_EQ(totals(line).busy_us[0], 20);
  EXPECT_EQ(totals(line).timestamp_us, 1001);
}

TEST_F(VfSteps, ADiscontinuityMayHideAHandOver) {
  const auto before = step(1000, 500).stream;
  card.discontinuities = 3;
  const auto line = step(2000, 600);
  EXPECT_NE(line.stream, before);
  EXPECT_EQ(totals(line).busy_us[0], 0);
  EXPECT_EQ(line.cards[0].discontinuities, 0);
}

TEST_F(VfSteps, AFailureKeepsItsCauseButNotItsWords) {
  step(1000, 500);
  card.totals = fail(Cause::permission, "secret", "secret");
  card.functions->back().vram_quota_bytes = fail(Cause::failed, "secret");
  EXPECT_EQ(again().cards.at(0).totals.error().cause, Cause::permission);
  EXPECT_EQ(bytes.find("secret"), std::string::npos);
  card.functions = fail(Cause::lost, "secret");
  EXPECT_EQ(again().cards.at(0).totals.error().cause, Cause::lost);
  EXPECT_EQ(bytes.find("secret"), std::string::npos);
}

}  // namespace
}  // namespace zes::test
