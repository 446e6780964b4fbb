// Who gets the lines of a socket, a port or a pipe after a fork.
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <thread>

#include "api/child.hpp"
#include "backend/relay/source.hpp"
#include "cli/guest/lines.hpp"
#include "snapshot/recording.hpp"
#include "support/temp_dir.hpp"

namespace zes::test {
namespace {

void send_text(const UniqueFd& to, std::string_view text) {
  EXPECT_EQ(::write(to.get(), text.data(), text.size()), std::ssize(text));
}

// Forks as a daemon does, and tells whether `check` held once the parent was gone.
bool holds_in_daemon(const std::function<void()>& prepare, const std::function<bool()>& check) {
  std::array<int, 2> ends{};
  EXPECT_EQ(::pipe(ends.data()), 0);
  const UniqueFd verdicts{ends[0]};
  in_child([&] {
    prepare();
    const pid_t parent = ::getpid();
    start_child([&] {
      while (::getppid() == parent) std::this_thread::yield();
      return check() ? static_cast<int>(::write(ends[1], "y", 1)) : 0;
    });
    return 0;
  });
  ::close(ends[1]);
  char verdict = 0;
  return ::read(verdicts.get(), &verdict, 1) == 1;
}

class ForkedReader : public testing::Test {
 protected:
  void listen() {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    ASSERT_EQ(::bind(server.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    ASSERT_EQ(::listen(server.get(), 4), 0);
  }

  UniqueFd accept() const { return UniqueFd{::accept(server.get(), nullptr, nullptr)}; }

  std::string next_line() {
    const auto intake = source.look();
    if (intake.trouble) return intake.trouble->reason;
    return intake.line ? intake.line->value() : "";
  }

  TempDir folder;
  std::string path = folder.path() / "relay";
  UniqueFd server{::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0)};
  relay::Source source{path};
};

TEST_F(ForkedReader, GetsASocketOfItsOwn) {
  listen();
  source.look();
  const auto parents = accept();
  send_text(parents, "half ");
  source.look();
  send_text(parents, "and half\n");
  EXPECT_TRUE(in_child([&] {
                if (!next_line().empty()) return false;
                const auto own = accept();
                send_text(own, "the child's\n");
                return next_line() == "the child's";
              }) == 1);
  EXPECT_EQ(next_line(), "half and half");
}

TEST_F(ForkedReader, LeavesAPortToItsParent) {
  const auto port = connect_port(path);
  source.look();
  send_text(port, "the parent's\n");
  EXPECT_EQ(in_child([&] { return next_line().ends_with("that this one was forked from"); }), 1);
  EXPECT_EQ(next_line(), "the parent's");
}

TEST_F(ForkedReader, TakesOverAPortAsADaemon) {
  const auto port = connect_port(path);
  EXPECT_TRUE(holds_in_daemon([&] { source.look(); },
                              [&] {
                                send_text(port, "the daemon's\n");
                                return next_line() == "the daemon's";
                              }));
}

TEST_F(ForkedReader, OpensAPortAgainIfADaemonHasReusedItsDescriptor) {
  const auto port = connect_port(path);
  int number = -1;
  const auto open = [&] {
    number = UniqueFd{::dup(port.get())}.get();  // the next to be given out
    source.look();
  };
  EXPECT_TRUE(holds_in_daemon(open, [&] {
    ::dup2(server.get(), number);
    send_text(port, "the daemon's\n");
    return next_line() == "the daemon's" &&
           ::fcntl(number, F_GETFL) == ::fcntl(server.get(), F_GETFL);
  }));
}

TEST_F(ForkedReader, TakesOverASocketThatItCouldNotOpenAgain) {
  listen();
  EXPECT_TRUE(holds_in_daemon([&] { source.look(); },
                              [&] {
                                const auto inherited = accept();
                                ::shutdown(server.get(), SHUT_RDWR);
                                send_text(inherited, "the daemon's\n");
                                return next_line() == "the daemon's";
                              }));
}

TEST_F(ForkedReader, LeavesARecordingsPipeToItsParentUntilThatExits) {
  const auto pipe = connect_port(path);
  std::optional<Recording> recording;
  const auto open = [&] { recording = Recording::open(path, O_NONBLOCK).value(); };
  const auto gets_line = [&] { return recording->next_line().value() == "line"; };
  send_text(pipe, "line\n");
  EXPECT_TRUE(holds_in_daemon(open, gets_line));

  open();
  send_text(pipe, "line\n");
  EXPECT_EQ(in_child([&] { return !gets_line() && recording->is_parents(); }), 1);
  EXPECT_TRUE(gets_line());
}

TEST_F(ForkedReader, HasItsOwnPlaceInARecordingsFile) {
  auto recording = Recording::open(folder.write("file", "line\n")).value();
  const auto gets_line = [&] { return recording.next_line().value() == "line"; };
  EXPECT_EQ(in_child(gets_line), 1);
  EXPECT_TRUE(gets_line());
}

}  // namespace
}  // namespace zes::test
