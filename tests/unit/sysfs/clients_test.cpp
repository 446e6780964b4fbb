#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/wait.h>

#include <future>
#include <thread>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "backend/sysfs/proc/drm_clients.hpp"
#include "backend/sysfs/proc/proc_scan.hpp"
#include "unit/sysfs/machine.hpp"

namespace zes::test {
namespace {

using namespace std::chrono_literals;
using sysfs::parse_fdinfo;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

std::string fdinfo(unsigned id, std::string_view keys = {}, std::string_view pdev = "0000:03:00.0",
                   std::string_view flags = "02100002") {
  return fmt::format("pos:\t0\nflags:\t{}\ndrm-driver:\txe\ndrm-client-id:\t{}\ndrm-pdev:\t{}\n{}",
                     flags, id, pdev, keys);
}

RawClient usage_of(std::string_view keys, bool integrated = false) {
  return parse_fdinfo(fdinfo(1, keys), integrated).value().usage;
}

TEST(ParseFdinfo, ReadsXeCyclesAndCapacities) {
  const auto usage = usage_of(
      "drm-cycles-rcs:\t5\ndrm-total-cycles-rcs:\t90\ndrm-cycles-bcs:\t1\n"
      "drm-cycles-vcs:\t7\ndrm-total-cycles-vcs:\t91\ndrm-engine-capacity-vcs:\t2\n");
  EXPECT_THAT(usage.classes[0].value(), testing::FieldsAre(5, 90, 1));
  EXPECT_FALSE(usage.classes[1]) << "cycles without their clock are no nanoseconds";
  EXPECT_THAT(usage.classes[2].value(), testing::FieldsAre(7, 91, 2));
  EXPECT_EQ(usage.memory_bytes, std::nullopt) << "drm-total-cycles is no region";
}

TEST(ParseFdinfo, TellsI915KeysFromThoseThatBeginAlike) {
  const auto usage = usage_of(
      "drm-engine-video-enhance:\t30 ns\ndrm-engine-capacity-video-enhance:\t4\n"
      "drm-engine-capacity-video:\t2\ndrm-engine-video:\t20 ns\n");
  EXPECT_THAT(usage.classes[2].value(), testing::FieldsAre(20, std::nullopt, 2));
  EXPECT_THAT(usage.classes[3].value(), testing::FieldsAre(30, std::nullopt, 4));
}

TEST(ParseFdinfo, SumsTheCardsOwnMemoryInMixedUnits) {
  const auto* xe =
      "drm-total-system:\t5\ndrm-total-gtt:\t2 KiB\ndrm-total-vram0:\t3 MiB\n"
      "drm-total-vram1:\t4 KiB\ndrm-shared-vram0:\t1 MiB\ndrm-resident-vram0:\t2 MiB\n";
  EXPECT_EQ(usage_of(xe).memory_bytes, (3U << 20U) + 4096);
  EXPECT_EQ(usage_of(xe).shared_bytes, 1U << 20U);
  EXPECT_EQ(usage_of(xe).resident_bytes, 2U << 20U);
  EXPECT_EQ(usage_of(xe, true).memory_bytes, 2053);
  EXPECT_EQ(usage_of("drm-total-system0: 1\ndrm-total-stolen-system0: 2\n", true).memory_bytes, 3);
  EXPECT_EQ(usage_of("drm-total-system0: 1\ndrm-total-local0: 2\ndrm-total-stolen-local0: 4\n")
                .memory_bytes,
            6);
}

TEST(ParseFdinfo, DamageCostsOneValue) {
  for (const auto* damage :
       {"drm-engine-render: -1 ns\n", "drm-engine-render: 5 ms\n", "drm-engine-render\n:\n\n",
        "drm-engine-render: 5 ns\ndrm-engine-capacity-render: 0\n", "drm-total-vram0: 12",
        "drm-total-vram0: 18446744073709551615 KiB\n", "drm-total-vram0: 1\ndrm-total-vram1: x\n",
        "drm-total-vram0: 18446744073709551615\ndrm-total-vram1: 1\n"}) {
    const auto usage = usage_of(std::string{"drm-engine-copy: 9 ns\n"} + damage);
    EXPECT_FALSE(usage.classes[0] || usage.memory_bytes) << damage;
    EXPECT_EQ(usage.classes[1].value().busy, 9) << damage;
  }
}

TEST(ParseFdinfo, DmaBufsGarbageAndPassingQueriesAreNoClients) {
  EXPECT_FALSE(parse_fdinfo("pos:\t0\nsize:\t4096\ncount:\t1\nexp_name:\tdrm\n", false));
  EXPECT_FALSE(parse_fdinfo("", false));
  EXPECT_FALSE(parse_fdinfo(fdinfo(1, "", "\xff"), false));
  EXPECT_FALSE(parse_fdinfo(fdinfo(1, "drm-engine-copy: 0 ns\n", "03:00.0", "02104000"), false));
  EXPECT_TRUE(parse_fdinfo(fdinfo(1, "drm-engine-copy: 1 ns\n", "03:00.0", "02104000"), false));
}

struct Clients : Machine {
  std::string hold(unsigned pid, unsigned fd, std::string_view text,
                   const std::string& node = "/dev/dri/renderD128") {
    tree.write(fmt::format("proc/{}/comm", pid), fmt::format("job {}\n", pid));
    tree.symlink(fmt::format("proc/{}/fd/{}", pid, fd), node);
    return tree.write(fmt::format("proc/{}/fdinfo/{}", pid, fd), text);
  }

  std::vector<std::pair<std::uint64_t, std::uint32_t>> ids_and_pids() const {
    std::vector<std::pair<std::uint64_t, std::uint32_t>> found;
    const auto clients = card->clients();
    for (const auto& client : clients.value()) found.emplace_back(client.id, client.pid);
    return found;
  }

  std::shared_ptr<Card> card = start(b60);
};

TEST_F(Clients, SharedDescriptorsCountOnceAndStayWithOneProcess) {
  hold(20, 3, fdinfo(7));
  hold(20, 4, fdinfo(7));
  hold(30, 3, fdinfo(7));
  hold(30, 5, fdinfo(8), "/srv/chroot/dev/dri/card0");
  EXPECT_THAT(ids_and_pids(), ElementsAre(Pair(7, 20), Pair(8, 30)));
  EXPECT_EQ(card->clients().value().at(0).name, "job 20");
  EXPECT_EQ(card->source(Quantity::processes), "fdinfo");

  hold(10, 3, fdinfo(7));
  EXPECT_THAT(ids_and_pids(), ElementsAre(Pair(7, 20), Pair(8, 30)));
  tree.remove("proc/20");
  EXPECT_THAT(ids_and_pids(), ElementsAre(Pair(7, 10), Pair(8, 30)));
}

TEST_F(Clients, OneOnAVfIsListedWithItsFunctionAndOwner) {
  tree.set_vfs(b60, 2, "xe");
  tree.write(b60.dir() + "/virtfn1/drm/renderD130/uevent", "");
  ASSERT_EQ(card->check_binding(), 2);
  hold(20, 3, fdinfo(7));
  hold(30, 3, fdinfo(7, "", b60.vf_address(2)), "/dev/dri/renderD130");
  tree.write("proc/30/cgroup", "0::/lxc/131/ns\n");
  const auto clients = card->clients().value();
  ASSERT_EQ(clients.size(), 2);
  EXPECT_EQ(clients[0].function, 0);
  EXPECT_EQ(clients[1].function, 2);
  EXPECT_EQ(clients[1].owner, (Owner{"container", "131"}));
}

TEST_F(Clients, WhatInitAndLogindKeepIsNotTheirs) {
  for (const unsigned pid : {1U, 640U, 2200U}) hold(pid, 3, fdinfo(5), "/dev/dri/card0");
  tree.write("proc/1/cgroup", "0::/init.scope\n");
  tree.write("proc/640/cgroup", "0::/system.slice/systemd-logind.service\n");
  EXPECT_THAT(ids_and_pids(), ElementsAre(Pair(5, 2200)));
  tree.write("proc/2200/comm", "systemd-logind\n");
  EXPECT_THAT(ids_and_pids(), ElementsAre(Pair(5, 2200))) << "a name hides nobody";
  tree.remove("proc/2200");
  EXPECT_THAT(ids_and_pids(), IsEmpty());
}

TEST_F(Clients, AnotherCardsFdinfoIsNeitherReadNorCounted) {
  const auto other = hold(20, 3, fdinfo(7, "", b60.vf_address(1)), "/dev/dri/renderD129");
  hold(21, 3, fdinfo(8, "", b60.vf_address(1)));
  const UniqueFd watch{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  ASSERT_GE(::inotify_add_watch(watch.get(), other.c_str(), IN_OPEN), 0);
  EXPECT_THAT(ids_and_pids(), IsEmpty());
  inotify_event event{};
  EXPECT_EQ(::read(watch.get(), &event, sizeof event), -1);
}

TEST_F(Clients, ANodeUnderAnotherNameIsKnownByItsNumber) {
  tree.write(b60.dir() + "/drm/renderD128/dev", "1:7\n");
  hold(20, 3, fdinfo(7), "/dev/full");
  EXPECT_THAT(ids_and_pids(), ElementsAre(Pair(7, 20)));
}

TEST_F(Clients, HalfGoneProcessesAndHugeFilesCostNoOther) {
  hold(20, 3, fdinfo(7));
  tree.remove("proc/20/fdinfo");
  tree.write("proc/21/comm", "");
  hold(22, 3, std::string(1U << 20U, 'x'));
  hold(23, 3, fdinfo(8, std::string(1U << 20U, '\n')));
  tree.remove("proc/23/comm");
  EXPECT_THAT(ids_and_pids(), ElementsAre(Pair(8, 23)));
}

TEST_F(Clients, WithoutProcfsIsAnErrorWithARemedy) {  // N9
  EXPECT_TRUE(fails(card->clients(), Cause::unsupported, "procfs is mounted"));
}

// A host of 40 processes with 100 descriptors each, which no pass can read whole.
struct LargeHost : testing::Test {
  LargeHost() {
    tree.symlink("sockets/0", "socket:[1]");
    for (int fd = 1; fd < 100; ++fd) tree.symlink(fmt::format("sockets/{}", fd), "socket:[1]");
    for (int pid = 100; pid < 140; ++pid) {
      tree.symlink(fmt::format("proc/{}/fd", pid), "../../sockets");
    }
    EXPECT_EQ(holders_after(0s), 0);
  }

  std::size_t holders_after(Clock::duration wait) {
    now += wait;
    return proc_scan.find(now, [](const auto&) { return true; }).value().devices.size();
  }

  TempDir tree;
  sysfs::ProcScan proc_scan{sysfs::Dir::root(tree.path().string())};
  Time now{1s};
};

TEST_F(LargeHost, ANewProcessIsReadAtOnceAndAgainShortlyAfter) {
  tree.symlink("proc/900/fd/3", "/dev/vfio/12");
  EXPECT_EQ(holders_after(500ms), 1);
  tree.symlink("proc/900/fd/4", "/dev/dri/renderD128");
  EXPECT_EQ(holders_after(1500ms), 2);
}

TEST_F(LargeHost, AReusedPidIsANewProcess) {
  std::filesystem::rename(tree.path() / "proc/139", tree.path() / "ended");
  tree.symlink("proc/139/fd/3", "/dev/dri/renderD128");
  EXPECT_EQ(holders_after(500ms), 1);
}

TEST_F(LargeHost, TheRoundIsBoundedAndReachesEveryProcess) {
  tree.symlink("sockets/100", "/dev/dri/renderD128");
  EXPECT_EQ(holders_after(1ms), 0);
  EXPECT_THAT(holders_after(1s), testing::AllOf(testing::Gt(0), testing::Le(10)));
  for (int second = 0; second < 4; ++second) holders_after(1s);
  EXPECT_EQ(holders_after(0s), 40);

  tree.remove("sockets/100");
  tree.symlink("sockets/100", "/dev/dri/renderD129");
  EXPECT_EQ(holders_after(0s), 0) << "a descriptor that was reused is not handed out";
}

TEST_F(LargeHost, ACardThatIsHeldUpInItsSearchHoldsUpNoOther) {
  tree.symlink("proc/900/fd/3", "/dev/dri/renderD128");
  std::size_t found_meanwhile = 0;
  std::future<std::size_t> other;
  const auto stall = [&](const sysfs::DeviceLink& /*link*/) {
    other = std::async(std::launch::async, [&] { return holders_after(500ms); });
    if (other.wait_for(30s) == std::future_status::ready) found_meanwhile = other.get();
    return true;
  };
  EXPECT_TRUE(proc_scan.find(now + 500ms, stall));
  EXPECT_EQ(found_meanwhile, 1);
}

TEST_F(LargeHost, ThreadsThatSearchTogetherAllFindTheHolder) {
  tree.symlink("proc/900/fd/3", "/dev/dri/renderD128");
  sysfs::ProcScan fresh{sysfs::Dir::root(tree.path().string())};
  std::vector<std::jthread> threads(4);
  for (auto& thread : threads) {
    thread = std::jthread{[&] {
      for (auto at = now; at < now + 3s; at += 1s) {
        EXPECT_EQ(fresh.find(at, [](const auto&) { return true; }).value().devices.size(), 1);
      }
    }};
  }
}

// The real /proc, made large by descriptors of our own. No watch covers that node.
TEST(RealProc, AnOldProcessThatOpensAnyDeviceIsFoundByTheRound) {
  const auto proc = sysfs::ProcDir::open(sysfs::Dir::root("/proc")).value();
  if (proc.count_descriptors(::getpid()) == 0) GTEST_SKIP() << "needs Linux 6.2";
  std::vector<UniqueFd> padding(900);
  for (auto& fd : padding) fd = UniqueFd{::open("/dev/null", O_RDONLY | O_CLOEXEC)};
  sysfs::ProcScan scan{sysfs::Dir::root("/")};
  Time now{1s};
  const auto finds_us_within_a_round = [&] {
    const auto is_full = [](const sysfs::DeviceLink& link) { return link.target == "/dev/full"; };
    const auto is_ours = [](const auto& held) { return std::cmp_equal(held.pid, ::getpid()); };
    for (auto seconds = 20 + proc.processes().size() / 10; seconds > 0; --seconds) {
      const auto found = scan.find(now += 1s, is_full).value();
      if (std::ranges::any_of(found.devices, is_ours)) return true;
    }
    return false;
  };
  EXPECT_FALSE(finds_us_within_a_round());
  const UniqueFd device{::open("/dev/full", O_RDONLY | O_CLOEXEC)};
  EXPECT_TRUE(finds_us_within_a_round());
}

TEST(CpuTime, IsKnownOfAnyLiveProcessAndRisesWhileItRuns) {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(0);
  siginfo_t ended{};
  ASSERT_EQ(::waitid(P_PID, child, &ended, WEXITED | WNOWAIT), 0);
  EXPECT_TRUE(sysfs::cpu_time_ns(child));
  ::waitpid(child, nullptr, 0);
  EXPECT_EQ(sysfs::cpu_time_ns(child), std::nullopt);
  const auto own_ns = sysfs::cpu_time_ns(::getpid()).value();
  EXPECT_GT(sysfs::cpu_time_ns(::getpid()), own_ns);
}

TEST(ProcDir, ListsExactlyTheRangeAskedFor) {
  const auto proc = sysfs::ProcDir::open(sysfs::Dir::root("/proc")).value();
  const auto pid = static_cast<std::uint32_t>(::getpid());
  EXPECT_THAT(proc.processes({pid, pid}),
              ElementsAre(testing::Field(&sysfs::ProcessEntry::pid, pid)));
  EXPECT_THAT(proc.processes({pid + 1, pid}), IsEmpty());
}

TEST(ProcDir, CountsAndFindsThisProcesssDescriptors) {
  const auto proc = sysfs::ProcDir::open(sysfs::Dir::root("/proc")).value();
  const auto pid = static_cast<std::uint32_t>(::getpid());
  const auto before = proc.count_descriptors(pid);
  const UniqueFd device{::open("/dev/full", O_RDONLY | O_CLOEXEC)};
  EXPECT_THAT(proc.descriptors(pid).links,
              testing::Contains(testing::Field(&sysfs::DeviceLink::target, "/dev/full")));
  EXPECT_EQ(proc.count_descriptors(pid), before == 0 ? 0 : before + 1);  // 0 before Linux 6.2
}

}  // namespace
}  // namespace zes::test
