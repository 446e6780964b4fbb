// The real zes-top record, and the monitor over what it made.

#include <algorithm>
#include <csignal>
#include <thread>

#include "cli/record/story.hpp"

namespace zes::test {
namespace {

using testing::HasSubstr;

class Record : public RecordFixture {
 protected:
  Record() {
    use_scenario(R"([[device]]
      engines = ["ccs0"]
      vfs = 1
      load = [{ function = 1, engine = "ccs0", percent = 40 }])");
  }

  // Gives the number of intervals. Two readings may be just over 1 ms apart, in whole µs.
  static std::size_t expect_load(const Outcome& outcome) {
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    const auto samples = json_lines(outcome.out);
    for (const auto& sample : samples) {
      const auto& busy = sample.at("/devices/0/functions/1/engines/0/busy"_json_pointer);
      EXPECT_NEAR(busy.is_number() ? busy.get<double>() : -1, 0.4, 0.005) << sample;
    }
    return samples.size();
  }

  Outcome replayed() const { return top({"replay", "--json", file}); }

  Outcome record_until(int signal, const char* interval_ms = "10", int lines = 4) const {
    Process recorder{{program, "record", "-s", interval_ms, file}, environment};
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{60};
    while (std::chrono::steady_clock::now() < deadline &&
           (!std::filesystem::exists(file) || std::ranges::count(read_file(file), '\n') < lines)) {
      std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
    ::kill(recorder.pid(), signal);
    return recorder.wait();
  }
};

TEST_F(Record, GivesTheCountedIntervalsWithTheProgrammedLoad) {
  const auto owners = dir.write("owners.toml", R"("03:00.1" = "named")");
  const auto outcome = top({"record", "-n", "3", "-s", "20", "--owners", owners, file});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out + outcome.err, "");
  EXPECT_EQ(expect_load(replayed()), 3U);
  EXPECT_THAT(top({"report", file}).out, HasSubstr("named (map)"));
}

TEST_F(Record, PlaysAFileThatWindowsSaved) {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : encoded(story().snapshots)) text += c == '\n' ? "\r\n" : std::string{c};
  save(text + "\r\n");
  const auto outcome = replayed();
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(json_lines(outcome.out).size(), story().live.size());
}

TEST_F(Record, TenTenthsOfASecondAreReportedAsOne) {
  auto snapshots = story().snapshots;
  for (auto& snapshot : snapshots) snapshot.elapsed /= 10;
  save(encoded(snapshots));
  EXPECT_THAT(top({"report", "--json", file}).out, HasSubstr(R"("duration_s":1.0,)"));
}

TEST_F(Record, WorksThroughPipes) {
  EXPECT_EQ(expect_load(shell(R"("$0" record -n 2 -s 20 - | "$0" replay --json -)")), 2U);
  EXPECT_EQ(expect_load(shell(R"("$0" record -s 20 - | "$0" replay --json -n 1 -)")), 1U);
}

TEST_F(Record, OverwritesOnlyWhenAsked) {
  const std::string old(100'000, 'x');
  save(old);
  const auto refused = top({"record", "-n", "1", "-s", "20", file});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("--force"));
  EXPECT_TRUE(read_file(file) == old);

  EXPECT_EQ(top({"record", "--force", "-n", "1", "-s", "20", file}).status, 0);
  EXPECT_EQ(expect_load(replayed()), 1U);
  EXPECT_EQ(replayed().err, "");
}

TEST_F(Record, AFailedStartTouchesNoFile) {
  EXPECT_EQ(top({"record", "-d", "7", file}).status, 1);
  EXPECT_EQ(shell("ulimit -f 0; \"$0\" record " + file + " 2>/dev/null").status, 1);
  EXPECT_FALSE(std::filesystem::exists(file));

  const auto old = encoded(story().snapshots);
  save(old);
  EXPECT_EQ(top({"record", "--force", "-d", "7", file}).status, 1);
  EXPECT_EQ(top({"record", "--force", "-n", "1", "--backend", "replay:" + file, file}).status, 2);
  EXPECT_TRUE(read_file(file) == old);
}

// The limit is 1 KiB, which falls within the first line. The old file ends before or after it.
TEST_F(Record, KeepsTheOldFileIfTheFirstLineDoesNotFit) {
  for (const auto& old : {std::string(100, 'x'), std::string(100'000, 'x')}) {
    save(old);
    const auto outcome = shell("ulimit -f 1; \"$0\" record --force --backend mock " + file);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("the old file is as it was"));
    EXPECT_TRUE(read_file(file) == old);
  }
}

TEST_F(Record, AFullDiskIsAnErrorAndLeavesWholeLines) {
  const auto full = top({"record", "/dev/full"});
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, HasSubstr("cannot write /dev/full: No space left"));

  const auto limited = shell("ulimit -f 8; \"$0\" record -s 10 " + file);
  EXPECT_EQ(limited.status, 1);
  EXPECT_THAT(limited.err, HasSubstr("File too large"));
  EXPECT_TRUE(read_file(file).ends_with('\n'));
  EXPECT_GE(expect_load(replayed()), 2U);
  EXPECT_EQ(replayed().err, "");
}

TEST_F(Record, StopsCleanlyOnSigterm) {
  EXPECT_EQ(record_until(SIGTERM).status, 0);
  EXPECT_GE(expect_load(replayed()), 3U);
  EXPECT_EQ(replayed().err, "");
}

TEST_F(Record, LosesNoLineToSigkill) {
  EXPECT_EQ(record_until(SIGKILL).status, 128 + SIGKILL);
  EXPECT_GE(expect_load(replayed()), 3U);
}

TEST_F(Record, HoldsNoLineBack) {
  EXPECT_EQ(record_until(SIGKILL, "600000", 1).status, 128 + SIGKILL);
  EXPECT_EQ(json_lines(read_file(file)).size(), 1U);
}

TEST_F(Record, TheMonitorGivesUpOnAClockThatStandsStill) {
  auto snapshot = story().snapshots.front();
  snapshot.interval = std::chrono::hours{1};
  save(encoded({snapshot}));
  const auto outcome = shell("timeout 60 \"$0\" -n 1 -s 10 --backend replay:" + file);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("waiting for the next snapshot"));
}

// The publisher samples a tenth as often, and starts after its reader.
TEST_F(Record, TheMonitorWaitsForARelayAndRepeatsItsShares) {
  const std::string path = dir.path() / "relay.jsonl";
  const auto alone = top({"--backend", "relay:" + path, "-n", "2", "-s", "10"});
  EXPECT_EQ(alone.status, 1);
  EXPECT_THAT(alone.err, HasSubstr(path));

  const Process monitor{{program, "--backend", "relay:" + path, "--json", "-s", "30"}, environment};
  const auto await = [&](const auto& holds) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{60};
    while (!holds(monitor.out_so_far()) && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds{20});
    }
    return holds(monitor.out_so_far());
  };
  ASSERT_TRUE(await([](const std::string& out) { return !out.empty(); }));
  const Process publisher{
      {program, "serve", "--listen", "none", "--publish", "file:" + path, "-s", "300"},
      environment};
  EXPECT_TRUE(await([](const std::string& out) {
    std::size_t in_a_row = 0;
    for (const auto& sample : json_lines(out.substr(0, out.rfind('\n') + 1))) {
      const auto where = "/devices/0/functions/1/engines/0/busy"_json_pointer;
      const bool right = sample.contains(where) && sample[where] > 0.395 && sample[where] < 0.405;
      in_a_row = right ? in_a_row + 1 : 0;
    }
    return in_a_row >= 15;
  })) << monitor.out_so_far();
}

}  // namespace
}  // namespace zes::test
