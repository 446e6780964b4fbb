// A history and a recording through kills, full disks, removals and second writers.

#include "zes-top/history/keeper.hpp"

#include <sys/resource.h>

#include <csignal>
#include <random>

#include "cli/history/night.hpp"

namespace zes::test {
namespace {

using testing::HasSubstr;

class History : public NightFixture {
 protected:
  History() { use_scenario("[[device]]\nload = [{ engine = 'rcs0', percent = 50 }]"); }

  std::string write(top::HistoryWriter& writer, std::int64_t first, std::int64_t last) const {
    std::vector<top::HistoryEntry> batch;
    for (auto minute = first; minute <= last; ++minute)
      batch.push_back({std::make_shared<Snapshot>(night.at(minute))});
    return writer.write(batch).value_or(Error{}).reason;
  }

  std::string stored() const { return here("zstd -dc h/*.zst").out; }

  top::HistorySettings settings{dir.path() / "h", std::chrono::years{100}};
};

TEST_F(History, ImportingTwiceChangesNothingAndCachesAreOnlyCaches) {
  dir.write("night", night.lines(0, 200));
  const std::string state = "; find h -type f -size +0 | sort | xargs cksum";
  const auto once = here("top import --history h --host gpu-1 night >/dev/null" + state);
  EXPECT_THAT(once.out, HasSubstr(".sums/2026-03-01T04-00-00Z"));
  EXPECT_EQ(
      here("top import --history h --host gpu-1 <(sed -n 50,90p night) night >/dev/null" + state)
          .out,
      once.out);
  for (const char* harm :
       {"rm -r h/.sums", "truncate -s 100 h/.sums/*", "set -- h/.sums/*; cp $1 $2"}) {
    here(harm);
    EXPECT_EQ(bills("h"), (Bills{{"gpu-1 web", 6000}})) << harm;
    EXPECT_EQ(here(":" + state).out, once.out);
  }
}

// A power cut leaves any start of the last write.
TEST_F(History, ATornWriteLosesNoEarlierSample) {
  std::mt19937 random{1};
  for (int round = 0; round < 10; ++round) {
    here("rm -rf h");
    {
      top::HistoryWriter killed{settings};
      write(killed, 0, 30);
      const auto file = top::list_recordings(settings.folder)->at(0);
      const auto whole = file_size(file);
      write(killed, 31, 40);
      resize_file(file, whole + random() % (file_size(file) - whole));
    }
    EXPECT_EQ(bills("h"), web(900));
    top::HistoryWriter next{settings};
    EXPECT_EQ(write(next, 0, -1), "");
    EXPECT_EQ(here("zstd -qt h/*.zst").status, 0);
    EXPECT_EQ(stored(), night.lines(0, 30));
  }
}

TEST_F(History, AFullDiskIsSaidAndWhatWaitedIsWrittenLater) {
  std::signal(SIGXFSZ, SIG_IGN);
  std::mt19937 random{2};
  for (int round = 0; round < 10; ++round) {
    here("rm -rf h");
    top::HistoryWriter writer{settings};
    rlimit limit{random() % 2000, RLIM_INFINITY};
    ::setrlimit(RLIMIT_FSIZE, &limit);
    std::string said;
    for (int minute = 0; minute < 20; ++minute) said = write(writer, minute, minute);
    limit.rlim_cur = RLIM_INFINITY;
    ::setrlimit(RLIMIT_FSIZE, &limit);
    EXPECT_THAT(said, HasSubstr("cannot write the history"));
    EXPECT_EQ(write(writer, 20, 30), "");
    EXPECT_EQ(stored(), night.lines(0, 30));
  }
}

TEST_F(History, ARemovalAndASecondWriterAreSaid) {
  top::HistoryWriter writer{settings};
  write(writer, 0, 5);
  top::HistoryWriter second{settings};
  EXPECT_THAT(write(second, 0, 5), HasSubstr("another zes-top"));
  here("rm -r h");
  EXPECT_THAT(write(writer, 6, 10), HasSubstr("was removed"));
  EXPECT_EQ(stored(), night.lines(0, 10));
}

TEST_F(History, TheOldestGoesPastEitherLimitAndOtherFilesStay) {
  night.start_s = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()) - 36'000;
  dir.write("h/notes.jsonl.txt.zst", "");
  const auto kept_after_ten_hours = [&](const top::HistorySettings& limits) {
    here("rm h/2*");
    top::HistoryWriter writer{limits};
    for (int minute = 0; minute < 600; minute += 10)
      EXPECT_EQ(write(writer, minute, minute + 9), "");
    const auto text = here("zstd -dc h/2*").out;
    EXPECT_THAT(text, testing::EndsWith(night.lines(590, 599)));
    return std::ranges::count(text, '\n');
  };
  EXPECT_THAT(kept_after_ten_hours({settings.folder, std::chrono::hours{2}}),
              testing::AllOf(testing::Ge(119), testing::Le(136)));
  EXPECT_LT(kept_after_ten_hours({settings.folder, settings.keep, 10'000}), 600);
  EXPECT_LE(std::stoi(here("cat h/2* | wc -c").out), 10'000);
  EXPECT_TRUE(exists(dir.path() / "h/notes.jsonl.txt.zst"));
}

TEST_F(History, AServiceThatIsKilledAtAnyMomentLeavesEverySampleUpToThen) {
  const auto outcome = here(R"(
    for round in 1 2 3 4; do
      "$0" serve --listen none --history h -s 2 & pid=$!
      until (($(ls h | wc -l) >= round)); do sleep 0.02; done 2>/dev/null
      sleep 0.$((RANDOM % 30)); kill -9 $pid; wait $pid
    done
    zstd -dc h/*.zst | jq -s 'group_by(.stream) | map(.[0].elapsed_us)' -c && top report h)");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, testing::StartsWith("[0,0,0,0]"));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("PF +render +[0-9.]+ +50\\.0"));
}

TEST_F(History, ARecordingSurvivesCtrlCCopytruncateAndASecondRecorder) {
  const auto outcome = here(R"sh(set -m
    for file in r.jsonl r.zst; do
      env --default-signal=INT "$0" record -s 1 $file & pid=$!
      until [[ -s $file ]]; do sleep 0.02; done
      top record --force -n 1 $file && exit 9
      : >$file
      sleep 0.3; kill -INT -- -$pid; wait $pid || exit
      top report $file >/dev/null || exit
    done; zstd -qt r.zst)sh");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("another zes-top records to r.zst"));
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr("damaged")));
}

}  // namespace
}  // namespace zes::test
