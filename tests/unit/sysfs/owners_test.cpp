#include "backend/sysfs/owners/owners.hpp"

#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/process.hpp"
#include "support/puppet.hpp"
#include "unit/sysfs/machine.hpp"

namespace zes::test {
namespace {

using namespace std::chrono_literals;

constexpr auto some_pod_uid = "26a1a59b-8013-459b-9a20-a611facb1888";

// A cmdline or an environ, from words with spaces between them.
std::string nul_separated(std::string words) {
  std::ranges::replace(words, ' ', '\0');
  return words + '\0';
}

// Two VFs on vfio-pci, in the groups 41 and 42.
struct VfOwners : testing::Test {
  VfOwners() {
    tree.add_card(b60);
    tree.set_vfs(b60, 2);
    for (const unsigned vf : {1U, 2U}) set_group(vf, 40 + vf);
    run(1, "init");
    owners.emplace(host, sysfs::PciFunction::list(host.root).value().at(0),
                   std::make_shared<sysfs::Identities>(host.root));
  }

  std::string vf_dir(unsigned vf) const { return "sys/bus/pci/devices/" + b60.vf_address(vf); }

  void set_group(unsigned vf, unsigned group) const {
    tree.symlink(vf_dir(vf) + "/iommu_group", fmt::format("../iommu_groups/{}", group));
  }

  void bind_to_host(unsigned vf) {
    tree.set_driver(b60.vf_address(vf), "xe");
    for (const auto* node : {"card91", "renderD191"}) {
      tree.write(fmt::format("{}/drm/{}/uevent", vf_dir(vf), node), "");
    }
  }

  std::string put(unsigned pid, std::string_view name, std::string_view text) const {
    return tree.write(fmt::format("proc/{}/{}", pid, name), text);
  }

  void run(unsigned pid, const std::string& command, const std::string& node = "/dev/null") const {
    const std::filesystem::path program = command.substr(0, command.find(' '));
    put(pid, "comm", program.filename().string().substr(0, 15) + "\n");
    put(pid, "cmdline", nul_separated(command));
    tree.symlink(fmt::format("proc/{}/fd/3", pid), node);
  }

  void run_in_pod(unsigned pid) {
    bind_to_host(1);
    run(pid, "ffmpeg", "/dev/dri/renderD191");
    put(pid, "cgroup", fmt::format("0::/kubepods/pod{}/{:064}\n", some_pod_uid, 7));
  }

  // Its inodes stay in use, as procfs would not hand them out again.
  void end(unsigned pid) {
    std::filesystem::rename(tree.path() / fmt::format("proc/{}", pid),
                            tree.path() / fmt::format("ended-{}", ended++));
  }

  std::string owner(unsigned vf, Clock::duration wait = 2s) {
    const auto found = owners->find(vf, now += wait);
    if (!found) return describe(found.error());
    return *found ? fmt::format("{} {}", (*found)->kind, (*found)->name) : "nobody";
  }

  // "PID@START CGROUP;" of each.
  std::string holders(unsigned vf, Clock::duration wait = 2s) {
    const auto found = owners->holders(vf, now += wait).value();
    std::string text;
    for (const auto& one : found)
      text += fmt::format("{}@{} {};", one.pid, one.start_ticks, one.cgroup);
    return text;
  }

  void set_start(unsigned pid, unsigned ticks) const {
    put(pid, "stat",
        fmt::format("{} (a) 1 (b) S 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 {} 20\n", pid,
                    ticks));
  }

  FakeCard b60;
  FakeTree tree;
  sysfs::Host host{sysfs::Dir::root(tree.path().string())};
  std::optional<sysfs::Owners> owners;
  Time now{1s};
  unsigned ended = 0;
};

TEST_F(VfOwners, HoldersAreProcessesWithOneForEachContainer) {
  bind_to_host(1);
  for (const unsigned pid : {10U, 11U, 12U}) {
    run(pid, "ffmpeg", "/dev/dri/renderD191");
    set_start(pid, pid * 100);
  }
  put(11, "cgroup", "0::/lxc/105/ns/a.service\n");
  put(12, "cgroup", "0::/lxc/105/ns/b.service\n");
  EXPECT_EQ(holders(1), "10@1000 ;11@1100 0::/lxc/105;");
  EXPECT_EQ(holders(2), "");
}

TEST_F(VfOwners, AHolderGoesAtOnceAndItsPidInheritsNothing) {
  run(10, "kvm -name a", "/dev/vfio/41");
  run(11, "kvm -name b", "/dev/vfio/42");
  set_start(11, 7);
  ASSERT_EQ(holders(1), "10@0 ;");
  ASSERT_EQ(holders(2, 0s), "11@7 ;");
  tree.symlink("proc/10/fd/3", "/dev/null");
  EXPECT_EQ(holders(1, 1ms), "");
  end(11);
  run(11, "kvm -name c", "/dev/vfio/42");
  set_start(11, 8);
  EXPECT_EQ(holders(2, 1ms), "");
  EXPECT_EQ(holders(2), "11@8 ;");
}

TEST_F(VfOwners, AFileThatIsNamedLikeTheNodeMakesNoHolder) {
  bind_to_host(1);
  tree.write(vf_dir(1) + "/drm/renderD191/dev", "226:191\n");
  run(10, "ffmpeg", "/home/a/dev/dri/renderD191");
  EXPECT_EQ(holders(1), "");
}

TEST(ProcDir, ANodeThatIsOpenByNameAloneIsNotHeld) {
  const UniqueFd named{::open("/dev/full", O_PATH)};
  const UniqueFd opened{::open("/dev/full", O_RDONLY)};
  std::vector<int> held;
  for (const auto& link :
       sysfs::ProcDir::open(sysfs::Dir::root("/proc"))->descriptors(::getpid()).links) {
    if (link.target == "/dev/full") held.push_back(static_cast<int>(link.fd));
  }
  EXPECT_THAT(held, testing::ElementsAre(opened.get()));
}

TEST(PinnedLink, LeadsNowhereOnceItsDescriptorIsClosedOrItsProcessHasEnded) {
  const auto proc = sysfs::Dir::root("/proc");
  const UniqueFd full{::open("/dev/full", O_RDONLY)};
  const sysfs::DeviceLink link{.fd = static_cast<std::uint32_t>(full.get()), .target = "/dev/full"};
  const Puppet closing{{[&] { return ::close(full.get()) == 0; }}};
  auto ending = std::make_unique<Puppet>(std::vector<Puppet::Step>{});
  const sysfs::PinnedLink of_closing{proc, closing.pid(), link};
  const sysfs::PinnedLink of_ending{proc, ending->pid(), link};
  EXPECT_TRUE(of_closing.leads_to(link) && of_ending.leads_to(link));
  ASSERT_TRUE(closing.step());
  ending.reset();
  EXPECT_FALSE(of_closing.leads_to(link));
  EXPECT_FALSE(of_ending.leads_to(link));
}

TEST_F(VfOwners, GroupsCdevsAndGroupsWithoutAnIommuCount) {
  tree.write(vf_dir(2) + "/vfio-dev/vfio7/uevent", "");
  run(10, "/usr/libexec/qemu-kvm -name guest=web", "/dev/vfio/41");
  run(20, "/usr/bin/kvm -id 101 -name db", "/dev/vfio/devices/vfio7");
  EXPECT_EQ(owner(1), "vm web");
  EXPECT_EQ(owner(2), "vm 101 (db)");

  tree.write("sys/class/vfio/noiommu-41/uevent", "");
  run(30, "testpmd -name x", "/dev/vfio/noiommu-41");
  EXPECT_EQ(owner(1), "process testpmd (pid 30)");
}

TEST_F(VfOwners, FdinfoTellsTheDevicesOfOneGroupApart) {
  set_group(2, 41);
  run(10, "qemu-system-x86_64 -name web", "/dev/vfio/41");
  tree.symlink("proc/10/fd/4", "anon_inode:[vfio-device]");
  EXPECT_EQ(owner(1), "vm web");

  put(10, "fdinfo/4", "pos:\t0\nvfio-device-syspath: /sys/devices/0000:00:01.0/0000:03:00.2\n");
  EXPECT_EQ(owner(1), "nobody");
  EXPECT_EQ(owner(2), "vm web");
}

TEST_F(VfOwners, ANodeWithTheRightNameAndAnotherNumberDoesNotCount) {
  tree.write("sys/class/vfio/41/dev", "240:0\n");
  const auto nodes = sysfs::VfNodes::read(host.root, host.root / vf_dir(1), {}).value();
  const auto number = nodes.group.value().device.value();
  const auto evidence = nodes.holds(
      {.devices = {{10, {3, "/dev/vfio/41", number + 1}}, {11, {3, "/dev/vfio/41", number}}}});
  EXPECT_THAT(evidence, testing::ElementsAre(testing::Key(11)));
}

TEST_F(VfOwners, AVmGoesBeforeItsManagerEvenWithoutAName) {
  run(10, "libvirtd", "/dev/vfio/41");
  EXPECT_EQ(owner(1), "process libvirtd (pid 10)");
  run(20, "qemu-system-x86_64 -m 4G", "/dev/vfio/41");
  EXPECT_EQ(owner(1), "vm qemu-system-x86 (pid 20)");
}

TEST_F(VfOwners, ANameIsFoundAtTheEndOfAHugeCommandLine) {
  run(10, "kvm -append " + std::string(1U << 20U, 'x') + " -name web", "/dev/vfio/41");
  EXPECT_EQ(owner(1), "vm web");
}

TEST_F(VfOwners, NamesFollowAReusedPidAHandoverAndAnExec) {
  run(10, "kvm -name web", "/dev/vfio/41");
  EXPECT_EQ(owner(1), "vm web");
  end(10);
  run(10, "kvm -name db", "/dev/vfio/41");
  EXPECT_EQ(owner(1), "vm db");

  tree.remove("proc/10/fd/3");
  EXPECT_EQ(owner(1), "nobody");
  run(20, "sh", "/dev/vfio/41");
  EXPECT_EQ(owner(1), "process sh (pid 20)");
  put(20, "comm", "testpmd\n");
  EXPECT_EQ(owner(1), "process testpmd (pid 20)");
}

TEST_F(VfOwners, ARebindShowsAtOnceAndASlowProbeSoonAfter) {
  run(10, "kvm -name web", "/dev/vfio/41");
  run(20, "ffmpeg", "/dev/dri/renderD191");
  EXPECT_EQ(owner(1), "vm web");
  tree.set_driver(b60.vf_address(1), "xe");
  EXPECT_EQ(owner(1, 0s), "nobody");
  tree.write(vf_dir(1) + "/drm/renderD191/uevent", "");
  EXPECT_EQ(owner(1), "process ffmpeg (pid 20)");
  tree.set_driver(b60.vf_address(1), "");
  EXPECT_EQ(owner(1, 0s), "nobody");
}

TEST_F(VfOwners, NodesAreReadOnceMoreAfterTheFirstIsFoundAndThenNoMore) {
  tree.set_driver(b60.vf_address(1), "xe");
  tree.write(vf_dir(1) + "/drm/renderD191/uevent", "");
  run(5, "weston", "/dev/dri/card91");
  EXPECT_EQ(owner(1), "nobody");
  tree.write(vf_dir(1) + "/drm/card91/uevent", "");
  EXPECT_EQ(owner(1), "process weston (pid 5)");
  tree.remove(vf_dir(1) + "/drm");
  EXPECT_EQ(owner(1, 100s), "process weston (pid 5)");
}

TEST_F(VfOwners, ASharedVfStaysWithOneHolder) {
  bind_to_host(1);
  run(5, "systemd-logind", "/dev/dri/card91");
  run(30, "ffmpeg", "/dev/dri/renderD191");
  EXPECT_EQ(owner(1), "process ffmpeg (pid 30)");
  run(20, "vainfo", "/dev/dri/renderD191");
  EXPECT_EQ(owner(1), "process ffmpeg (pid 30)");
  run(40, "jellyfin", "/dev/dri/renderD191");
  put(40, "cgroup", "0::/lxc.payload.media\n");
  EXPECT_EQ(owner(1), "container media");
}

TEST_F(VfOwners, SeveralTenantsShareAVfAndNoneOfThemIsBilled) {
  run_in_pod(10);
  run(11, "python3", "/dev/dri/renderD191");
  put(11, "cgroup", fmt::format("0::/kubepods/pod{}/{:064}\n", some_pod_uid, 8));
  run(1, "systemd", "/dev/dri/renderD191");
  put(1, "cgroup", "0::/init.scope\n");
  EXPECT_EQ(owner(1), std::string{"pod "} + some_pod_uid);

  run(20, "jellyfin", "/dev/dri/renderD191");
  put(20, "cgroup", "0::/system.slice/jellyfin.service\n");
  EXPECT_EQ(owner(1), "shared 0000:03:00.1");
  EXPECT_EQ(owners->find(1, now).value()->title, std::string{some_pod_uid} + ", jellyfin.service");
  end(10);
  end(11);
  EXPECT_EQ(owner(1), "service jellyfin.service");
}

TEST_F(VfOwners, WithoutTheHostsPidsAVfIsNotSaidToBeFree) {  // N9
  bind_to_host(2);
  tree.symlink("proc/1/ns/pid", "pid:[4026531836]");
  EXPECT_EQ(owner(1), "nobody");
  tree.symlink("proc/1/ns/pid", "pid:[4026532719]");
  for (const unsigned vf : {1U, 2U}) EXPECT_THAT(owner(vf), testing::HasSubstr("--pid=host"));
}

TEST_F(VfOwners, OnePassServesAllAndNothingCostlyIsReadAgain) {
  bind_to_host(2);
  run(10, "kvm -name web", "/dev/vfio/41");
  const auto drm_fdinfo = put(20, "fdinfo/3", "");
  const UniqueFd watch{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  ASSERT_GE(::inotify_add_watch(watch.get(), drm_fdinfo.c_str(), IN_OPEN), 0);
  EXPECT_EQ(owner(1), "vm web");
  ASSERT_GE(::inotify_add_watch(watch.get(), (tree.path() / "proc/10/cmdline").c_str(), IN_OPEN),
            0);

  run(20, "ffmpeg", "/dev/dri/renderD191");
  EXPECT_EQ(owner(2, 1s), "nobody");
  EXPECT_EQ(owner(2, 1s), "process ffmpeg (pid 20)");
  EXPECT_EQ(owner(1), "vm web");
  inotify_event event{};
  EXPECT_EQ(::read(watch.get(), &event, sizeof event), -1);
}

TEST_F(VfOwners, AHiddenHolderIsAnErrorAndNotNobody) {  // N9
  namespace fs = std::filesystem;
  run(10, "kvm -name mine", "/dev/vfio/41");
  run(20, "kvm -name theirs", "/dev/vfio/42");
  ASSERT_EQ(test::run({"chmod", "-R", "go+rX", tree.path()}).status, 0);

  // The folder cannot be listed; or it can, and its links cannot be read.
  for (const auto rights : {fs::perms::none, fs::perms::owner_read | fs::perms::others_read}) {
    fs::permissions(tree.path() / "proc/20/fd", rights);
    ::setfsuid(65534);  // takes away root's right to every file, and does nothing for others
    EXPECT_EQ(owner(1), "vm mine");
    const auto hidden = owners->find(2, now);
    ::setfsuid(::geteuid());
    EXPECT_TRUE(fails(hidden, Cause::permission, "CAP_SYS_PTRACE"));
    EXPECT_TRUE(fails(hidden, Cause::permission, "--owners"));
  }
  fs::permissions(tree.path() / "proc/20/fd", fs::perms::owner_all);
  EXPECT_EQ(owner(2), "vm theirs");
}

}  // namespace
}  // namespace zes::test
