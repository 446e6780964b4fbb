#include "backend/stream/replay.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <gtest/gtest.h>

#include "load.hpp"
#include "support/process.hpp"

namespace zes::stream {
namespace {

class Replayed : public testing::Test {
 protected:
  std::string file(const std::string& text) const { return folder_.write("load", text); }

  void start(const std::string& path) {
    feed_ = play(Recording::open(path, O_NONBLOCK).value(), [this] { return now_; }).value();
  }

  // "a 3" for second 3 of stream a, or else the reason without the file's name.
  std::string at_ms(std::int64_t ms) {
    now_ = Time{std::chrono::hours{1} + std::chrono::milliseconds{ms}};
    const auto shown = feed_->current();
    if (!shown) return shown.error().reason.substr(shown.error().reason.find(": ") + 2);
    return (*shown)->stream + " " + std::to_string((*shown)->elapsed / std::chrono::seconds{1});
  }

  static test::Outcome example_on(const std::string& path) {
    return test::run({ZES_TEST_EXAMPLE}, {{"ZE_ENABLE_ALT_DRIVERS", ZES_TEST_DRIVER},
                                          {"ZES_SHIM_BACKEND", "replay:" + path}});
  }

 private:
  test::TempDir folder_;
  Time now_;
  std::unique_ptr<Feed> feed_;
};

TEST_F(Replayed, PlaysInRealTimeFromTheFirstCall) {
  start(file(load_lines(5, 50) + load_lines(70, 72) + load_lines(72, 73).substr(0, 300)));
  EXPECT_EQ(at_ms(0), "a 5");
  EXPECT_EQ(at_ms(999), "a 5");
  EXPECT_EQ(at_ms(1000), "a 6");
  EXPECT_EQ(at_ms(40'500), "a 45");
  EXPECT_EQ(at_ms(55'000), "the recording has a gap here");
  EXPECT_EQ(at_ms(66'999), "a 71");
  EXPECT_EQ(at_ms(67'000), "the recording has ended");
}

TEST_F(Replayed, JoinedRecordingsFollowEachOtherAsNewStreams) {
  const auto cut = load_lines(3, 4).substr(0, 300);
  start(file(load_lines(0, 3) + cut + load_lines(0, 3) + encode(load_at(900, "b")) +
             "{\"zes_snapshot\":2}\n"));
  EXPECT_EQ(at_ms(0), "a 0");
  EXPECT_EQ(at_ms(4000), "a+1 1");
  EXPECT_EQ(at_ms(6000), "b+2 900");
  EXPECT_TRUE(at_ms(7000).starts_with("snapshot version 2 is newer"));
}

TEST_F(Replayed, NeverWaitsForAPipe) {
  const auto path = file("") + ".fifo";
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  start(path);
  EXPECT_EQ(at_ms(0), "no snapshot has come yet");

  UniqueFd writer{::open(path.c_str(), O_WRONLY)};
  const auto send = [&](const std::string& text) {
    EXPECT_EQ(::write(writer.get(), text.data(), text.size()), std::ssize(text));
  };
  send(load_lines(0, 2).substr(0, load_lines(0, 1).size() + 100));
  EXPECT_EQ(at_ms(0), "a 0");
  EXPECT_EQ(at_ms(1500), "a 0");
  EXPECT_EQ(at_ms(5000), "the pipe has stalled");
  send(load_lines(1, 6).substr(100));
  EXPECT_EQ(at_ms(5000), "a 5");
  writer = {};
  EXPECT_EQ(at_ms(6000), "the recording has ended");
}

// The example reads twice, 100 ms apart. Lines come every 20 ms, for a minute.
TEST_F(Replayed, TheExampleShowsTheLoadThroughTheLoader) {
  auto snapshot = load_at(0);
  std::string text;
  for (std::uint64_t us = 0; us < 60 * second_us; us += 20'000) {
    snapshot.elapsed = std::chrono::microseconds{us};
    snapshot.interval = std::chrono::milliseconds{20};
    snapshot.cards[0].totals = Totals{1 + us,
                                      {0, us * 4 / 10},
                                      FunctionTimes{{0, 0}, {us / 10, us * 3 / 10}},
                                      fail(Cause::unsupported, "")};
    text += encode(snapshot);
  }
  const auto outcome = example_on(file(text));
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(outcome.out,
            "0000:03:00.0\n"
            "  engine 0, type 8, 1 VFs: PF 0%, VF1 0%\n"
            "  engine 1, type 4, 1 VFs: PF 10%, VF1 30%\n"
            "  engine 2, type 3, 1 VFs: PF 0%, VF1 0%\n"
            "  engine 3, type 1, 1 VFs: PF 10%, VF1 30%\n"
            "  engine 4, type 0, 1 VFs: PF 5%, VF1 15%\n");
}

TEST_F(Replayed, AProgramIsToldWhatIsWrongWithTheFile) {
  const auto expect_told = [](const std::string& path, const std::string& reason) {
    const auto outcome = example_on(path);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_NE(outcome.err.find(path + ": " + reason), std::string::npos) << outcome.err;
  };
  expect_told(file("") + ".missing", "No such file or directory");
  expect_told(file(""), "the recording is empty");
  expect_told(file("{\"devices\":[]}\n"), "not a recording: a line is not a zes-shim snapshot");
  expect_told(file(std::string(max_line_bytes + 1, 'x')), "not a recording: a line is longer");
  expect_told(file("{\"zes_snapshot\":7}\n"), "snapshot version 7 is newer");
}

}  // namespace
}  // namespace zes::stream
