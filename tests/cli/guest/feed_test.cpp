// The rules of freshness, on real files, sockets and FIFOs, and a clock that the test moves.

#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <filesystem>

#include "backend/relay/relay_feed.hpp"
#include "cli/guest/lines.hpp"
#include "support/temp_dir.hpp"

namespace zes::test {
namespace {

using namespace std::chrono_literals;
using relay::Span;

// A publisher that makes a line each second, as time passes.
class World final : public relay::RelayClock {
 public:
  relay::Uptime now() const override { return 1h + passed + leap; }
  std::chrono::system_clock::time_point wall() const override {
    return std::chrono::sys_days{std::chrono::year{2026} / 1 / 1} + passed;
  }
  void sleep(Span span) override {
    slept += span;
    pass(span);
  }

  void pass(Span span) {
    const auto end = passed + span;
    for (; next <= end; next += 1s + slowness) {
      passed = next;
      accept();
      if (running) send(line());
      elapsed += 1s;
    }
    passed = end;
  }

  std::string line() const {
    auto made = vf_line("03:00.1", 1s);
    made.stream = stream;
    made.elapsed = elapsed;
    made.time = wall() + skew;
    return encode(made);
  }

  // It skips a reader that has not taken the last line, and unlike zes-top does not make up for it.
  void send(const std::string& bytes) const {
    int queued = 0;
    ::ioctl(out.get(), listener ? TIOCOUTQ : FIONREAD, &queued);
    if (!out || (skips && queued > 0)) return;
    std::ignore = listener ? ::send(out.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL)
                           : ::write(out.get(), bytes.data(), bytes.size());
  }

  void listen(const std::string& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    listener = UniqueFd{::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0)};
    ASSERT_EQ(::bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    ASSERT_EQ(::listen(listener.get(), 4), 0);
  }

  void accept() {
    if (UniqueFd fd{::accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK)}) {
      out = std::move(fd);
      ++connections;
    }
  }

  Span passed{}, slept{}, elapsed{}, next = 300ms;
  Span skew{};      // of the publisher's time of day
  Span slowness{};  // of its monotonic clock, per second
  Span leap{};      // of the reader's
  std::string stream = "first";
  bool running = true;
  bool skips = true;
  int connections = 0;
  UniqueFd listener, out;
};

class RelayFeed : public testing::Test {
 protected:
  // It must be one of the publisher's last three lines.
  testing::AssertionResult is_fresh() {
    const auto line = feed->current();
    if (!line) return testing::AssertionFailure() << describe(line.error());
    if ((*line)->stream == world->stream && world->elapsed - (*line)->elapsed <= 3s) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "an old line passed: " << (*line)->elapsed.count();
  }

  testing::AssertionResult is_unavailable(std::string_view words) {
    return fails_with(feed->current(), Cause::unavailable, words);
  }

  void poll(Span gap, int times) {
    for (int i = 0; i < times; ++i) {
      world->pass(gap);
      ASSERT_TRUE(is_fresh()) << "at call " << i;
    }
  }

  void publish_file(const std::string& text) {
    std::filesystem::rename(dir.write("new", text), path);
  }

  TempDir dir;
  std::string path = dir.path() / "relay";
  std::shared_ptr<World> world = std::make_shared<World>();
  std::unique_ptr<stream::Feed> feed = relay::make_feed(path, world);
};

TEST_F(RelayFeed, FileMayComeLateGoStaleAndComeBack) {
  EXPECT_TRUE(is_unavailable("No such file or directory; check that zes-top serve --publish"));
  publish_file(world->line());
  const auto first = feed->current().value();
  world->pass(2900ms);
  EXPECT_EQ(feed->current().value(), first);
  world->pass(1s);
  EXPECT_TRUE(is_unavailable("is stale: its newest line is 4 s old"));
  world->stream = "restarted";
  publish_file(world->line());
  EXPECT_TRUE(is_fresh());
  EXPECT_EQ(world->slept, 0s);
}

TEST_F(RelayFeed, FileOfAKilledPublisherIsStaleAtOnce) {
  for (const auto skew : {-1h, 1h}) {
    world->skew = skew;
    publish_file(world->line());
    feed = relay::make_feed(path, world);
    EXPECT_TRUE(is_unavailable("is stale"));
  }
}

TEST_F(RelayFeed, BadInputIsNamed) {
  publish_file("{\"zes_snapshot\":1,\n");
  EXPECT_TRUE(is_unavailable("has a damaged line"));
  publish_file(world->line());
  EXPECT_TRUE(is_fresh());
  publish_file("{\"zes_snapshot\":99}\n");
  EXPECT_TRUE(fails_with(feed->current(), Cause::unsupported, "version 99"));
  EXPECT_TRUE(fails_with(relay::make_feed(dir.path(), world)->current(), Cause::invalid,
                         "is not a file, a socket or a port"));
}

TEST_F(RelayFeed, GrowingFileGivesItsLastWholeLine) {
  auto text = std::string(3 * max_line_bytes, 'x') + "\n" + world->line();
  world->pass(10s);
  publish_file(text + world->line() + "{\"zes_snap");
  EXPECT_TRUE(is_fresh());
}

TEST_F(RelayFeed, SocketServesASlowPollerOnOneConnection) {
  world->listen(path);
  poll(1min, 3);
  EXPECT_LE(world->slept, 3 * 1s);
  world->slept = {};
  poll(1s, 10);
  poll(10ms, 300);
  EXPECT_EQ(world->slept, 0s);
  EXPECT_EQ(world->connections, 1);
  char byte = 0;
  EXPECT_EQ(::read(world->out.get(), &byte, 1), -1) << "the reader wrote";
}

TEST_F(RelayFeed, SocketOutlivesItsPublisher) {
  world->listen(path);
  ASSERT_TRUE(is_fresh());
  world->out = {};
  world->listener = {};
  world->pass(4s);
  EXPECT_TRUE(is_unavailable("Connection refused"));
  dir.remove("relay");
  world->listen(path);
  world->stream = "restarted";
  poll(10s, 1);
}

TEST_F(RelayFeed, SocketMayHaveALongPath) {
  const auto folder = std::string(120, 'x');
  dir.symlink(folder, ".");
  world->listen(path);
  feed = relay::make_feed(dir.path() / folder / "relay", world);
  EXPECT_TRUE(is_fresh());
}

class RelayPort : public RelayFeed {
 protected:
  RelayPort() { world->out = connect_port(path); }
};

TEST_F(RelayPort, BacklogNeverPassesForFreshWhateverItsTimeOfDay) {
  world->skips = false;
  world->skew = 20s;  // so the last queued line claims to be of this moment
  world->pass(10s);
  world->running = false;
  world->pass(20s);
  EXPECT_TRUE(is_unavailable("only lines that were queued"));
  EXPECT_LE(world->slept, 3010ms);

  world->slept = {};
  world->pass(1min);
  EXPECT_TRUE(is_unavailable("on the host"));
  EXPECT_EQ(world->slept, 0s) << "a silent port is not waited for";
}

TEST_F(RelayPort, BacklogThatTricklesInIsNotLive) {
  world->running = false;
  ASSERT_TRUE(is_unavailable("has not been heard from"));
  for (int i = 0; i < 50; ++i) {
    if (i % 5 == 0) world->send(world->line());
    world->elapsed += 200ms;
    world->pass(10ms);
    ASSERT_FALSE(feed->current());
  }
}

TEST_F(RelayPort, LineThatWasHeldUpIsStale) {
  ASSERT_TRUE(is_fresh());
  world->running = false;
  const auto held = world->line();
  for (int i = 0; i < 100; ++i) {
    world->pass(100ms);
    std::ignore = feed->current();
  }
  world->send(held);
  EXPECT_TRUE(is_unavailable("is stale"));
}

TEST_F(RelayPort, EveryPollerGetsValuesAndOnlySlowOnesWait) {
  world->skew = -5h;
  world->pass(1min);
  ASSERT_TRUE(is_fresh());
  EXPECT_LE(world->slept, 1510ms);
  for (const Span gap : {10s, 60s}) {
    world->slept = {};
    poll(gap, 5);
    EXPECT_LE(world->slept, 5 * 1010ms);
  }
  world->slept = {};
  poll(1s, 20);
  poll(20ms, 200);
  EXPECT_EQ(world->slept, 0s);
}

TEST_F(RelayPort, FollowsAHostWhoseClockDrifts) {
  world->slowness = 900us;  // 2.7 s in all
  ASSERT_TRUE(is_fresh());
  world->slept = {};
  poll(1s, 3000);
  EXPECT_EQ(world->slept, 0s);
}

TEST_F(RelayPort, RecoversFromARestartAndFromALeapOfItsClock) {
  ASSERT_TRUE(is_fresh());
  world->send("{\"zes_snap");
  world->out = {};
  world->pass(4s);
  EXPECT_TRUE(is_unavailable("has no publisher"));
  world->out = connect_port(path);
  world->stream = "restarted";
  world->elapsed = {};
  world->send("\n");
  poll(10s, 1);
  world->leap = 1h;
  poll(1s, 5);
}

TEST_F(RelayPort, WithoutTheRightNamesTheService) {
  std::filesystem::permissions(dir.path(), std::filesystem::perms::all);
  std::filesystem::permissions(path, std::filesystem::perms::none);
  const auto user = ::geteuid();
  if (user == 0 && ::seteuid(65534) != 0) GTEST_SKIP() << "there is no user but root";
  const auto refused = feed->current();
  ASSERT_EQ(::seteuid(user), 0);
  EXPECT_TRUE(fails_with(refused, Cause::permission, "start zes-shim-guest.service"));
}

}  // namespace
}  // namespace zes::test
