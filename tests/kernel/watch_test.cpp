// How soon the holder of a real node is found. The scan's clock is the test's, at a step a second.

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <deque>
#include <fstream>
#include <set>

#include <gmock/gmock.h>

#include "backend/sysfs/owners/holders.hpp"
#include "backend/sysfs/proc/proc_scan.hpp"
#include "backend/sysfs/uevents.hpp"
#include "kernel/stand_in.hpp"
#include "support/process.hpp"
#include "support/puppet.hpp"
#include "support/wait.hpp"

namespace zes::test {
namespace {

// A setting of the guest's, for the life of the object.
class InotifyLimit {
 public:
  InotifyLimit(const std::string& name, int value)
      : file_{"/proc/sys/fs/inotify/" + name}, before_{read_file(file_)} {
    std::ofstream{file_} << value;
  }
  InotifyLimit(const InotifyLimit&) = delete;
  InotifyLimit& operator=(const InotifyLimit&) = delete;
  ~InotifyLimit() { std::ofstream{file_} << before_; }

 private:
  std::string file_;
  std::string before_;
};

struct NodeHolders : testing::Test {
  NodeHolders() {
    for (const auto& entry : std::filesystem::directory_iterator{card.sysfs() / "drm"}) {
      if (const std::string name = entry.path().filename(); name.starts_with("renderD"))
        node = "/dev/dri/" + name;
    }
    std::array<int, 2> ends{};
    EXPECT_EQ(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), 0);
    sender = UniqueFd{ends[0]};
    receiver = UniqueFd{ends[1]};
  }

  bool holds_at_next_sample(const Puppet& puppet) { return holds_at_next_sample(puppet.pid()); }

  bool holds_at_next_sample(std::uint32_t pid) {
    const auto found =
        scan.find(now += std::chrono::seconds{1}, &sysfs::DeviceLink::is_drm).value();
    is_watched = found.sight.is_watched;
    return std::ranges::count(found.devices, pid, &sysfs::OpenDevice::pid) != 0;
  }

  // Past the second look at a new process, and the time in which a namespace is set up.
  void let_grow_old(const Puppet& puppet) {
    for (int second = 0; second < 8; ++second) EXPECT_FALSE(holds_at_next_sample(puppet));
  }

  int seconds_until_found(const Puppet& puppet) {
    int seconds = 1;
    while (!holds_at_next_sample(puppet) && seconds < 100) ++seconds;
    return seconds;
  }

  void query_node() const { const UniqueFd query{::open(node.c_str(), O_RDONLY | O_CLOEXEC)}; }

  const StandIn card;
  std::string node;
  UniqueFd sender;
  UniqueFd receiver;
  sysfs::ProcScan scan{sysfs::Dir::root("/")};
  Time now{std::chrono::seconds{1}};
  bool is_watched = false;

  Puppet::Step open_node = [this] { return ::open(node.c_str(), O_RDWR) >= 0; };
  Puppet::Step receive = [this] { return receive_descriptor(receiver.get()); };
  Puppet::Step hide_dev = [] {
    return ::unshare(CLONE_NEWNS) == 0 && ::mount("", "/", "", MS_REC | MS_PRIVATE, nullptr) == 0 &&
           ::mount("dev", "/dev", "tmpfs", 0, nullptr) == 0;
  };

  Puppet::Step copy_node() const {
    struct stat status {};
    ::stat(node.c_str(), &status);
    return [this, status] {
      return ::mkdir("/dev/dri", 0755) == 0 &&
             ::mknod(node.c_str(), S_IFCHR | 0600, status.st_rdev) == 0;
    };
  }
};

TEST_F(NodeHolders, AnOldProcessIsFoundAtTheNextSampleAlsoAmongQueries) {
  const Puppet old{{open_node}};
  let_grow_old(old);
  query_node();
  ASSERT_TRUE(old.step());
  query_node();
  EXPECT_TRUE(holds_at_next_sample(old));
  EXPECT_TRUE(is_watched);
}

TEST_F(NodeHolders, AQueryIsNoNews) {
  const auto before = scan.at(now).value();
  query_node();
  EXPECT_EQ(scan.at(now + std::chrono::seconds{1}).value(), before);
}

TEST_F(NodeHolders, AnOldProcessIsFoundEvenIfItKeepsItsNumberOfDescriptors) {
  const Puppet old{{[this] { return ::close(sender.get()) == 0 && open_node(); }}};
  let_grow_old(old);
  ASSERT_TRUE(old.step());
  EXPECT_TRUE(holds_at_next_sample(old));
}

TEST_F(NodeHolders, OnesCloseDoesNotHideAnothersOpen) {
  int fd = -1;
  const Puppet::Step open_kept = [&] { return (fd = ::open(node.c_str(), O_RDWR)) >= 0; };
  const Puppet::Step close_kept = [&] { return ::close(fd) == 0; };
  const Puppet leaving{{open_kept, close_kept}};
  const Puppet returning{{open_kept, close_kept, open_kept}};
  let_grow_old(returning);
  ASSERT_TRUE(leaving.step() && returning.step());
  EXPECT_TRUE(holds_at_next_sample(returning));
  ASSERT_TRUE(returning.step());
  let_grow_old(returning);
  ASSERT_TRUE(leaving.step() && returning.step());
  EXPECT_TRUE(holds_at_next_sample(returning));
}

TEST_F(NodeHolders, OneThatReopensUnderTheSameNumberIsAHolderAgain) {
  int fd = -1;
  const Puppet::Step open_kept = [&] { return (fd = ::open(node.c_str(), O_RDWR)) >= 0; };
  const Puppet daemon{{open_kept, [&] { return ::close(fd) == 0; }, open_kept}};
  sysfs::HolderCache cache{std::make_shared<sysfs::ProcScan>(sysfs::Dir::root("/"))};
  for (const int holds : {1, 0, 1}) {
    ASSERT_TRUE(daemon.step());
    const auto holders = cache.at(now += std::chrono::seconds{1}).value();
    EXPECT_EQ(std::ranges::count(holders->devices, daemon.pid(), &sysfs::OpenDevice::pid), holds);
  }
}

TEST_F(NodeHolders, AContainersCopyIsWatchedAlsoIfItIsMadeLater) {
  const Puppet early{{hide_dev, copy_node(), open_node}};
  const Puppet late{{hide_dev, copy_node(), open_node}};
  ASSERT_TRUE(early.step() && early.step() && late.step());
  let_grow_old(early);
  ASSERT_TRUE(early.step());
  EXPECT_TRUE(holds_at_next_sample(early));

  ASSERT_TRUE(late.step());
  let_grow_old(late);
  ASSERT_TRUE(late.step());
  EXPECT_TRUE(holds_at_next_sample(late));
}

TEST_F(NodeHolders, AnHeirIsFoundAsANewProcessAndAReceiverWhenTheSenderLetsGo) {
  const Puppet old{{receive}};
  UniqueFd fd{::open(node.c_str(), O_RDWR | O_CLOEXEC)};
  let_grow_old(old);
  {
    const Puppet heir{{}};
    EXPECT_TRUE(holds_at_next_sample(heir));
  }
  let_grow_old(old);
  ASSERT_TRUE(send_descriptor(sender.get(), fd.get()) && old.step());
  fd = {};
  EXPECT_LE(seconds_until_found(old), 2);
}

TEST_F(NodeHolders, AReceiverIsAHolderWithinAMinuteIfOnlyOwnersAreAskedFor) {
  // The round passes the sender in the first 12 s, and these keep it from reaching the receiver.
  std::deque<Puppet> crowd;
  while (crowd.size() < 700) crowd.emplace_back(std::vector<Puppet::Step>{});
  const Puppet old{{receive}};
  UniqueFd fd{::open(node.c_str(), O_RDWR | O_CLOEXEC)};
  sysfs::HolderCache cache{std::make_shared<sysfs::ProcScan>(sysfs::Dir::root("/"))};
  const auto next_holders = [&] {
    std::set<std::uint32_t> pids;
    const auto holders = cache.at(now += std::chrono::seconds{1}).value();
    for (const auto& open : holders->devices) pids.insert(open.pid);
    return pids;
  };
  for (int second = 0; second < 12; ++second)
    EXPECT_THAT(next_holders(), testing::ElementsAre(::getpid()));
  ASSERT_TRUE(send_descriptor(sender.get(), fd.get()) && old.step());
  fd = {};
  for (int second = 1; second < 60; ++second) next_holders();
  EXPECT_THAT(next_holders(), testing::ElementsAre(old.pid()));
}

// As a container that is given the host's /proc, whose pids name none of its clocks.
TEST_F(NodeHolders, ANewProcessIsFoundFromAnotherPidNamespace) {
  const auto next_count = [&] {
    return scan.find(now += std::chrono::seconds{1}, &sysfs::DeviceLink::is_drm)->devices.size();
  };
  const auto search_for_newcomer = [&] {
    for (int second = 0; second < 8; ++second) next_count();
    const Puppet young{{open_node}};
    return next_count() == 0 && young.step() && next_count() == 1;
  };
  const Puppet container{{[] { return ::unshare(CLONE_NEWPID) == 0; },
                          [&] { return Puppet{{search_for_newcomer}}.step(); }}};
  ASSERT_TRUE(container.step());
  EXPECT_TRUE(container.step());
}

// As the list of clients does, in which a client stays with the parent.
TEST_F(NodeHolders, WhoeverFollowsNoHeirsFindsOneWhenItsParentLetsGo) {
  const auto next_sample = [&] { return scan.at(now += std::chrono::seconds{1}).value()->devices; };
  UniqueFd fd{::open(node.c_str(), O_RDWR | O_CLOEXEC)};
  for (int second = 0; second < 7; ++second) next_sample();
  const Puppet heir{{}};
  const auto before = next_sample();
  ASSERT_EQ(std::ranges::count(before, heir.pid(), &sysfs::OpenDevice::pid), 0);
  fd = {};
  for (const auto& open : before) scan.confirm(open, now);
  EXPECT_GT(std::ranges::count(next_sample(), heir.pid(), &sysfs::OpenDevice::pid), 0);
}

TEST_F(NodeHolders, ANewProcessThatIsNoHeirIsFoundWhenItOpensANode) {
  let_grow_old(Puppet{{}});
  const Puppet young{{open_node}};
  EXPECT_FALSE(holds_at_next_sample(young));
  ASSERT_TRUE(young.step());
  EXPECT_TRUE(holds_at_next_sample(young));
}

// As a daemon's double fork leaves it: its parent has gone, and it has none that holds the node.
TEST_F(NodeHolders, AnOrphanIsFoundByASlowRoundOrWhenAHolderEnds) {
  const Puppet::Step leave_orphan = [&] {
    if (::fork() == 0) {
      const pid_t orphan = ::fork();
      while (orphan == 0) ::pause();
      ::_exit(::write(sender.get(), &orphan, sizeof orphan) > 0 ? 0 : 1);
    }
    return ::wait(nullptr) > 0;
  };
  auto holder = std::make_unique<Puppet>(std::vector{open_node, leave_orphan, leave_orphan});
  const auto next_orphan = [&] {
    pid_t orphan = 0;
    if (!holder->step() || ::read(receiver.get(), &orphan, sizeof orphan) <= 0 || orphan <= 0)
      throw std::runtime_error{"no orphan"};
    return orphan;
  };
  ASSERT_TRUE(holder->step());
  let_grow_old(Puppet{{}});
  const auto first = next_orphan();
  int seconds = 1;
  while (!holds_at_next_sample(first) && seconds < 100) ++seconds;
  EXPECT_LE(seconds, 10);

  const auto second = next_orphan();
  EXPECT_TRUE(holds_at_next_sample(*holder));
  query_node();
  holder.reset();
  EXPECT_TRUE(holds_at_next_sample(second) || holds_at_next_sample(second));
  for (const auto orphan : {first, second}) ::kill(orphan, SIGKILL);
}

TEST_F(NodeHolders, ADescriptorThatItsSenderKeepsIsFoundByTheRound) {
  const Puppet old{{receive}};
  const UniqueFd fd{::open(node.c_str(), O_RDWR | O_CLOEXEC)};
  let_grow_old(old);
  ASSERT_TRUE(send_descriptor(sender.get(), fd.get()) && old.step());
  const auto processes = sysfs::ProcDir::open(sysfs::Dir::root("/proc"))->processes().size();
  EXPECT_LE(seconds_until_found(old), 1 + processes / 10);
}

TEST_F(NodeHolders, AQueueThatRanOverSetsOffASearch) {
  const InotifyLimit limit{"max_queued_events", 8};
  const Puppet old{{open_node}};
  let_grow_old(old);
  for (int query = 0; query < 2; ++query) query_node();
  ASSERT_TRUE(old.step());
  EXPECT_TRUE(holds_at_next_sample(old));
}

TEST_F(NodeHolders, WithoutAWatchTheyArePolledForWithin6S) {
  const InotifyLimit limit{"max_user_watches", 0};
  const Puppet old{{open_node}};
  let_grow_old(old);
  ASSERT_TRUE(old.step());
  EXPECT_LE(seconds_until_found(old), 6);
  EXPECT_FALSE(is_watched);
}

TEST_F(NodeHolders, AForkedChildFindsThemTooAndLeavesItsParentsQueueAlone) {
  const Puppet old{{open_node}};
  let_grow_old(old);
  const Puppet child{{[&] { return holds_at_next_sample(old); }}};
  ASSERT_TRUE(old.step());
  EXPECT_TRUE(child.step());
  EXPECT_TRUE(holds_at_next_sample(old));
}

TEST_F(NodeHolders, ZesTopShowsAnOldProcessInTheFirstSampleThatBeginsAfterItsOpen) {
  const Puppet old{{open_node}};
  const Process top{{ZES_TOP, "--json", "-s", "500"}};
  const auto lines = [&] { return std::ranges::count(top.out_so_far(), '\n'); };
  wait_until([&] { return lines() >= 5; });
  ASSERT_TRUE(old.step());
  const auto shown_by = lines() + 2;  // the next may have begun already
  wait_until([&] { return lines() >= shown_by; });
  const auto out = top.out_so_far();
  const auto found = out.find("\"pid\":" + std::to_string(old.pid()) + ',');
  ASSERT_NE(found, std::string::npos);
  EXPECT_LT(std::ranges::count(out.substr(0, found), '\n'), shown_by);
}

TEST(PciUevents, TellOfVfsAndBindingsWhateverAForkedChildReads) {
  StandIn card;
  sysfs::PciUevents uevents{sysfs::Dir::root("/")};
  uevents.listen(Time{});
  EXPECT_FALSE(uevents.epoch(Time{})) << "a program that looks once needs no queue";
  const Time later{std::chrono::seconds{1}};
  sysfs::PciEpoch epoch;
  const auto quiet = [&] {
    uevents.listen(later);
    const auto before = std::exchange(epoch, uevents.epoch(later));
    return sysfs::is_same_epoch(before, epoch);
  };
  EXPECT_FALSE(quiet());
  EXPECT_TRUE(quiet());
  const Puppet child{{[&] { return !quiet(); }}};
  card.set_vfs(2);
  EXPECT_TRUE(child.step());
  EXPECT_FALSE(quiet());
  EXPECT_TRUE(quiet());
  card.unbind();
  EXPECT_FALSE(quiet());
  card.rebind();
  EXPECT_FALSE(quiet());
  EXPECT_NE(uevents.epoch(later + std::chrono::minutes{1}), epoch);
}

}  // namespace
}  // namespace zes::test
