// --publish owner:PATH, between real processes. The host is a file that the test writes, as the
// service's sampler would.

#include <sys/wait.h>

#include <fmt/core.h>

#include "cli/relay/publish_fixture.hpp"
#include "zes-top/publish/tenant.hpp"

namespace zes::test {
namespace {

class Tenants : public PublishFixture {
 protected:
  Tenants() {
    environment["ZES_SHIM_BACKEND"] = "relay:" + path("host");
    describe(::getpid(), "0::/lxc/105/ns/a.service");
    card.functions->resize(3);
    for (std::uint32_t number = 0; auto& function : *card.functions)
      function.address = {0, 3, 0, number++};
    work(0);
  }

  // What /proc says of it: it started at tick 500.
  void describe(pid_t pid, const std::string& cgroup) const {
    dir.write(fmt::format("root/proc/{}/cgroup", pid), cgroup + "\n");
    dir.write(fmt::format("root/proc/{}/stat", pid),
              "1 (a) S 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 500 0\n");
  }

  static Holder me() { return {static_cast<std::uint32_t>(::getpid()), 500}; }
  void hold(int vf, std::vector<Holder> holders) {
    card.functions->at(vf).holders = std::move(holders);
  }

  // A second passes, in which each VF works for `busy_us`.
  void work(std::uint64_t busy_us) {
    elapsed += std::chrono::seconds{1};
    total_us += busy_us;
    card.totals = {static_cast<std::uint64_t>(elapsed.count()),
                   {2 * total_us},
                   FunctionTimes{{0, total_us, total_us}},
                   fail(Cause::unsupported, "")};
    const Snapshot host{.stream = "host",
                        .time = std::chrono::system_clock::now(),
                        .elapsed = elapsed,
                        .interval = std::chrono::hours{1},
                        .cards = {card}};
    std::filesystem::rename(dir.write("draft", encode(host)), path("host"));
  }

  std::unique_ptr<Process> start() const { return serve({"owner:" + path("s")}); }

  // Once the publisher has seen the host's latest line.
  static Snapshot settled(const Client& client) {
    const auto now = std::chrono::system_clock::now() + std::chrono::milliseconds{2};
    return first_that([&] { return client.next(); },
                      [&](const Snapshot& line) { return line.time > now; });
  }

  static Words vfs_of(const Client& client) {
    const auto line = settled(client);
    Words addresses;
    for (const auto& vf : line.cards) addresses.push_back(vf.info.address.str().substr(5));
    return addresses;
  }

  // A child connects our socket, and stays until it is killed.
  pid_t connect_from_child(const UniqueFd& socket, const std::string& cgroup) const {
    sockaddr_un address{.sun_family = AF_UNIX};
    path("s").copy(address.sun_path, sizeof address.sun_path - 1);
    const pid_t child = ::fork();
    if (child == 0) {
      ::raise(SIGSTOP);
      std::ignore = ::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address);
      ::sleep(120);
      ::_exit(0);
    }
    describe(child, cgroup);
    ::waitpid(child, nullptr, WUNTRACED);
    ::kill(child, SIGCONT);
    wait_until([&] { return is_connected(socket); });
    return child;
  }

  static bool is_connected(const UniqueFd& socket) {
    char byte = 0;
    return ::recv(socket.get(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 1;
  }

  static void end(pid_t child) {
    ::kill(child, SIGKILL);
    ::waitpid(child, nullptr, 0);
  }

  CardState card{.info = {.address = {0, 3, 0, 0}}, .engines = std::vector<EngineId>(1)};
  std::chrono::microseconds elapsed{};
  std::uint64_t total_us = 0;
};

TEST_F(Tenants, APeerIsToldThatItHoldsNoneUntilItDoes) {
  const auto server = start();
  const Client client{path("s")};
  EXPECT_THAT(client.next().absence.value().reason, testing::HasSubstr("holds no VF"));
  hold(2, {me()});
  work(0);
  EXPECT_EQ(vfs_of(client), Words{"03:00.2"});
  hold(1, {me()});
  work(0);
  EXPECT_EQ(vfs_of(client), (Words{"03:00.1", "03:00.2"}));
}

TEST_F(Tenants, OnlyItsOwnPidOrItsContainerMatches) {
  const auto server = start();
  const Client client{path("s")};
  for (const auto& [holder, matches] : {std::pair{me(), true},
                                        {{me().pid, 499}, false},
                                        {{1, 500}, false},
                                        {{1, 1, "0::/lxc/105"}, true},
                                        {{1, 1, "0::/lxc/10"}, false},
                                        {{1, 1, "0::/lxc/105/ns/b.service"}, false}}) {
    hold(1, {holder});
    work(0);
    EXPECT_EQ(vfs_of(client).size(), matches ? 1 : 0) << holder.pid << holder.cgroup;
  }
}

TEST_F(Tenants, AVfThatChangesHandsShowsNothingOfTheOtherHolder) {
  const auto server = start();
  const Client client{path("s")};
  for (int tenure = 0; tenure < 2; ++tenure) {
    hold(1, {me()});
    work(700'000);  // before the holders were read, so it may be the last one's
    EXPECT_EQ(totals(settled(client)).busy_us[0], 0);
    work(300'000);
    EXPECT_EQ(totals(settled(client)).busy_us[0], 0);
    work(40'000);
    EXPECT_EQ(totals(settled(client)).busy_us[0], 40'000);
    hold(1, {{1, 1}});
    work(900'000);
    EXPECT_EQ(vfs_of(client), Words{});
  }
}

TEST_F(Tenants, WhileHoldersAreUnknownTheCardStaysWithoutNumbers) {
  hold(1, {me()});
  work(0);
  const auto server = start();
  const Client client{path("s")};
  ASSERT_TRUE(has_totals(settled(client)));
  card.functions->at(1).holders = fail(Cause::exhausted, "no descriptors");
  work(900'000);
  EXPECT_FALSE(settled(client).cards.at(0).totals);
  hold(1, {me()});
  work(900'000);
  EXPECT_EQ(totals(settled(client)).busy_us[0], 0);
}

TEST_F(Tenants, AConnectionEndsWithTheProcessThatMadeIt) {
  const auto server = start();
  const UniqueFd socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  end(connect_from_child(socket, "0::/lxc/106"));
  std::array<char, 4096> bytes{};
  wait_until([&] { return ::recv(socket.get(), bytes.data(), bytes.size(), 0) == 0; });
}

TEST_F(Tenants, ACrowdDisplacesOnlyItsOwn) {
  shell_setup = "ulimit -n 256";  // for 8 seats
  const auto server = start();
  const UniqueFd early{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const UniqueFd late{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const pid_t first = connect_from_child(early, "0::/lxc/106");
  std::vector<Client> crowd;
  crowd.reserve(20);
  for (int count = 0; count < 20; ++count) crowd.emplace_back(path("s"));
  EXPECT_THAT(crowd.back().raw_line(), testing::HasSubstr("too many readers"));
  const pid_t second = connect_from_child(late, "0::/lxc/107");

  hold(1, {{1, 1, "0::/lxc/106"}});
  hold(2, {{1, 1, "0::/lxc/107"}});
  work(0);
  for (const auto& [socket, vf] : {std::pair{early.get(), "03:00.1"}, {late.get(), "03:00.2"}}) {
    std::string text;
    std::array<char, 4096> bytes{};
    for (ssize_t size = 1; size > 0 && text.find(vf) == std::string::npos;) {
      size = ::recv(socket, bytes.data(), bytes.size(), 0);
      text.append(bytes.data(), std::max<ssize_t>(size, 0));
    }
    EXPECT_THAT(text, testing::HasSubstr(vf));
  }
  end(first);
  end(second);
}

TEST(MostCrowded, IsTheNewestOfTheLargestGroupAtEachLevel) {
  using Groups = std::vector<std::vector<std::string>>;
  EXPECT_EQ(top::most_crowded(Groups{{"a", "1"}, {"a", "2"}, {"a", "3"}, {"b", "1"}, {"b", "1"}}),
            2);
  EXPECT_EQ(top::most_crowded(Groups{{"a", "1"}, {"a", "1"}, {"a", "2"}, {"b"}}), 1);
  EXPECT_EQ(top::most_crowded(Groups{{"a"}, {"b"}}), 1);
}

}  // namespace
}  // namespace zes::test
