// Readers of a socket that stall, talk or come in crowds.

#include <array>

#include "cli/relay/publish_fixture.hpp"
#include "zes-top/publish/sink.hpp"

namespace zes::test {
namespace {

using Readers = PublishFixture;

TEST_F(Readers, AreServedAtOnce) {
  const auto server = serve({socket("host"), vf1 + socket("vf")}, "-s 3600000");
  EXPECT_TRUE(has_totals(Client{path("host")}.next()));
  EXPECT_TRUE(has_totals(Client{path("vf")}.next()));
}

TEST_F(Readers, AStalledOneDelaysNobodyAndHasOneLineQueued) {
  const auto server = serve({socket("s")});
  const Client stalled{path("s")};
  const Client lively{path("s")};
  Snapshot latest;
  for (int count = 0; count < 10; ++count) latest = lively.next();
  EXPECT_LT(stalled.next().elapsed, latest.elapsed);
  EXPECT_GE(stalled.next().elapsed, latest.elapsed);
}

TEST_F(Readers, ATalkativeOneIsNeverReadAndStaysConnected) {
  const auto server = serve({vf1 + socket("s")});
  const Client talker{path("s")};
  const std::string chatter(4096, '\n');
  const auto talk = [&] {
    const auto sent =
        ::send(talker.socket.get(), chatter.data(), chatter.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    return sent < 0 ? errno : 0;
  };
  wait_until([&] { return talk() != 0; });
  expect_share([&] { return talker.next(); }, 0.4);
  EXPECT_EQ(talk(), EAGAIN);
}

TEST_F(Readers, ACrowdTakesNoDescriptorsAndNoOtherSocketsSeats) {
  shell_setup = "ulimit -n 512";  // a 64th of it is four seats for each socket
  const auto server = serve({socket("crowded"), socket("quiet")}, "-s 3600000");
  const auto descriptors = [&] {
    const std::filesystem::directory_iterator all{"/proc/" + std::to_string(server->pid()) + "/fd"};
    return std::distance(all, {});
  };
  const auto before = descriptors();
  std::vector<Client> crowd;
  for (int count = 0; count < 40; ++count) {
    const auto line = crowd.emplace_back(path("crowded")).next();
    EXPECT_EQ(line.absence ? line.absence->reason : "",
              count < 4 ? "" : "the socket has too many readers");
  }
  EXPECT_TRUE(has_totals(Client{path("quiet")}.next()));
  wait_until([&] { return descriptors() == before; });

  crowd.clear();
  wait_until([&] { return has_totals(Client{path("crowded")}.next()); });
}

TEST_F(Readers, TheLongestStalledGivesUpItsSeat) {
  shell_setup = "ulimit -n 128";  // two seats
  const auto server = serve({socket("s"), file("f")});
  const Client oldest{path("s")};
  let_samples_pass(lines_in("f"), 3);
  const Client second{path("s")};
  EXPECT_TRUE(has_totals(Client{path("s")}.next()));
  EXPECT_TRUE(has_totals(oldest.next()));
  EXPECT_EQ(oldest.raw_line(), "");
  EXPECT_TRUE(has_totals(second.next()));
  EXPECT_TRUE(has_totals(second.next()));
}

TEST(Connection, FinishesALongLineAndThenSkipsToTheLatest) {
  std::array<int, 2> ends{};
  ASSERT_EQ(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
  top::Connection connection{UniqueFd{ends[0]}};
  const UniqueFd reader{ends[1]};
  const auto line_of = [](char letter) { return std::string(max_line_bytes, letter) + '\n'; };
  top::Content content;
  for (const char letter : {'a', 'b', 'c'}) {
    content.host_line = std::make_shared<std::string>(line_of(letter));
    connection.offer(content);
  }

  std::string received;
  std::string buffer(65536, '\0');
  for (ssize_t size = 0; (size = ::read(reader.get(), buffer.data(), buffer.size())) > 0;) {
    received.append(buffer, 0, size);
    connection.catch_up(content);
  }
  EXPECT_TRUE(received == '\n' + line_of('a') + line_of('c'));
}

}  // namespace
}  // namespace zes::test
