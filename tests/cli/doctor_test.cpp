// zes-top doctor on trees of files. Working counters need a kernel: see tests/kernel.

#include <fmt/core.h>

#include "cli/top_fixture.hpp"
#include "unit/sysfs/whole_machine.hpp"
#include "zes-top/doctor/checks.hpp"

namespace zes::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Doctor : public TopFixture {
 protected:
  Doctor() {
    environment["ZES_SHIM_ROOT"] = tree.path();
    tree.write("sys/bus/pci/devices/.keep", "");
    tree.write("etc/os-release", "NAME=Fedora\nID=fedora\n");
  }

  // With wrapped lines joined, and single spaces.
  static std::string flat(const Outcome& outcome, int status) {
    EXPECT_EQ(outcome.status, status) << outcome.out << outcome.err;
    std::string text;
    for (const char c : outcome.out) {
      const bool blank = c == ' ' || c == '\n';
      if (!blank || !text.ends_with(' ')) text += blank ? ' ' : c;
    }
    return text;
  }

  std::string findings() const { return flat(top({"doctor"}), 1); }

  void set_rights(int level, std::string_view capabilities) const {
    tree.write("proc/sys/kernel/perf_event_paranoid", fmt::format("{}\n", level));
    tree.write("proc/thread-self/status", fmt::format("Name:\tx\nCapEff:\t{}\n", capabilities));
  }

  FakeTree tree;
  FakeCard b60;
};

TEST_F(Doctor, WithoutAGpuStillChecksTheHost) {
  tree.write("proc/cpuinfo", "flags\t\t: fpu hypervisor sse\n");
  EXPECT_THAT(findings(), AllOf(HasSubstr("FAIL device there is no Intel GPU"),
                                HasSubstr("note guest yes"), HasSubstr("Engine data is missing.")));
  tree.write("proc/cpuinfo", "flags\t\t: fpu sse\n");
  EXPECT_THAT(findings(), HasSubstr("ok guest no"));
}

TEST_F(Doctor, DemoIsLabelledAndAMissingLoaderIsOnlyANote) {
  EXPECT_THAT(
      flat(top({"doctor", "--demo"}), 0),
      AllOf(HasSubstr("(simulated)"), HasSubstr("note loader none"), Not(HasSubstr("FAIL"))));
  program = ZES_TOP_ON_LOADER;
  EXPECT_THAT(flat(top({"--demo", "doctor"}), 0), HasSubstr("ok loader 1.20"));
}

TEST_F(Doctor, TellsNoDriverFromVfio) {
  tree.add_function(b60.address, 0x8086, 0x030000, "");
  EXPECT_THAT(findings(), AllOf(HasSubstr("has no driver"), HasSubstr("run: sudo modprobe")));
  tree.set_driver(b60.address, "vfio-pci");
  EXPECT_THAT(findings(),
              AllOf(HasSubstr("bound to vfio-pci"), HasSubstr("0000:03:00.0/driver/unbind")));
}

TEST_F(Doctor, TellsOldFirmwareFromAnOldKernelAndAGuest) {
  tree.add_card(b60);
  EXPECT_THAT(findings(), AllOf(HasSubstr("ok PMU xe_0000_03_00.0"), HasSubstr("ok firmware")));
  tree.remove(b60.pmu_dir() + "/events/engine-active-ticks");
  EXPECT_THAT(findings(), AllOf(HasSubstr("FAIL firmware"), Not(HasSubstr("kernel is too old")),
                                HasSubstr("run: sudo dnf upgrade intel-gpu-firmware")));
  for (const char* part : {"/format/function", ""}) {
    tree.remove(b60.pmu_dir() + part);
    EXPECT_THAT(findings(),
                AllOf(HasSubstr("FAIL PMU the kernel is too old"), Not(HasSubstr("GuC")),
                      HasSubstr("run: sudo dnf upgrade kernel")));
  }
  tree.remove(b60.dir() + "/sriov_totalvfs");
  tree.remove(b60.dir() + "/tile0/gt0/freq0");
  EXPECT_THAT(findings(), AllOf(HasSubstr("function in a guest"), Not(HasSubstr("too old"))));
}

TEST_F(Doctor, AsksOnlyForTheRightsThatAreMissing) {
  const auto lower = HasSubstr("run: sudo sysctl kernel.perf_event_paranoid=2");
  const auto grant = HasSubstr("FAIL rights");
  set_rights(3, "0");
  EXPECT_THAT(findings(), AllOf(lower, grant));
  set_rights(3, "4000000000");  // CAP_PERFMON
  EXPECT_THAT(findings(), AllOf(lower, Not(grant)));
  set_rights(2, "0");
  EXPECT_THAT(findings(), AllOf(Not(lower), grant));
  set_rights(0, "0");
  EXPECT_THAT(findings(), AllOf(Not(lower), Not(grant)));
  set_rights(3, "200000");  // CAP_SYS_ADMIN
  EXPECT_THAT(findings(), AllOf(Not(lower), Not(grant)));
}

TEST_F(Doctor, OffersOneSetcapLineForAllThatIsMissing) {
  const auto only = [](const std::string& list) {
    return AllOf(HasSubstr("setcap " + list + "=ep "), Not(ContainsRegex("setcap .*setcap ")));
  };
  tree.symlink("proc/42/fd/0", "/dev/null");  // and pid 1 is hidden
  for (const char* held : {"0", "4000000000"}) {
    set_rights(2, held);
    EXPECT_THAT(findings(), only("cap_dac_read_search,cap_sys_ptrace,cap_perfmon")) << held;
  }
  set_rights(0, "0");
  EXPECT_THAT(findings(), only("cap_dac_read_search,cap_sys_ptrace"));
  set_rights(0, "80004");  // both of those
  EXPECT_THAT(findings(), Not(HasSubstr("setcap")));
  tree.symlink("proc/1/fd/0", "/dev/null");
  set_rights(2, "0");
  EXPECT_THAT(findings(), only("cap_perfmon"));
}

TEST(SetcapText, GivesTheNumberOfACapabilityThatItCannotName) {
  EXPECT_EQ(top::doctor::setcap_text(0x8000004000202000),
            "cap_net_raw,cap_sys_admin,cap_perfmon,63=ep");
}

TEST_F(Doctor, QuotesItsOwnPathInACommand) {
  set_rights(2, "0");
  program = dir.path() / "it's here/bin/zes-top";
  std::filesystem::create_directories(dir.path() / "it's here/bin");
  std::filesystem::copy_file(ZES_TOP, program);
  dir.symlink("it's here/lib/libzes_shim.so.1", SHIM_LIBRARY);
  EXPECT_THAT(findings(), HasSubstr(R"(/it'\''s here/bin/zes-top')"));
}

TEST_F(Doctor, SetsNeededDescriptorsAgainstBothLimits) {
  tree.add_function(b60.address, 0x8086, 0x030000, "i915");
  tree.write(b60.dir() + "/drm/card0/engine/rcs0/name", "rcs0\n");
  tree.set_vfs(b60, 31);
  // Two for each of 32 functions, and 64 to spare.
  EXPECT_THAT(flat(shell("ulimit -Sn 100; ulimit -Hn 200; \"$0\" doctor"), 1),
              AllOf(HasSubstr("128 needed; the soft limit is 100, the hard one 200"),
                    HasSubstr("run: ulimit -Sn 128")));
  EXPECT_THAT(flat(shell("ulimit -n 100; \"$0\" doctor"), 1), HasSubstr("--nofile=128"));
}

TEST_F(Doctor, TellsWhetherOwnersCanBeSeen) {
  tree.symlink("proc/42/fd/0", "/dev/null");
  EXPECT_THAT(findings(), HasSubstr("note owners other users' processes are hidden"));
  tree.symlink("proc/1/fd/0", "/dev/null");
  EXPECT_THAT(findings(), HasSubstr("ok owners"));
}

TEST_F(Doctor, DeviceSelectsOneCard) {
  tree.add_card(b60);
  tree.set_vfs(b60, 2);
  tree.add_function("0000:02:00.0", 0x8086, 0x030000, "vfio-pci");
  for (const char* choice : {"0", "03:00.0", "03:00.2"}) {
    EXPECT_THAT(flat(top({"doctor", "-d", choice}), 1),
                AllOf(HasSubstr("0000:03:00.0"), Not(HasSubstr("0000:02:00.0"))));
  }
  EXPECT_THAT(flat(top({"doctor", "-d", "02:00.0"}), 1), Not(HasSubstr("0000:03:00.0")));
  EXPECT_THAT(top({"doctor", "-d", "09:00.0"}).err, HasSubstr("no GPU or VF at 0000:09:00.0"));
}

TEST_F(Doctor, RefusesWrongUsage) {
  for (const char* words : {"doctor --json", "--json doctor", "doctor more", "doctor --capture",
                            "doctor --demo --capture /nonexistent/x"}) {
    EXPECT_EQ(shell(fmt::format("\"$0\" {}", words)).status, 2) << words;
  }
}

TEST_F(Doctor, CaptureNamesNobodyAndUnpacksIntoTheSameMachine) {
  const WholeMachine machine;
  const auto& host = machine.tree();
  environment["ZES_SHIM_ROOT"] = host.path();
  host.write("proc/sys/kernel/osrelease", "6.16.3-secret\n");
  host.write(b60.dir() + "/serial_number", "secret\n");
  host.write("proc/42/comm", "secret\n");
  host.write("proc/42/fdinfo/3",
             "drm-client-name:\tsecret\ndrm-client-id:\t1\ndrm-pdev:\t0000:03:00.0\n");
  host.symlink("proc/42/fd/4", "/home/secret/film");
  host.symlink("sys/bus/pci/devices/0000:03:00.1/iommu_group", "../../kernel/iommu_groups/17");
  host.symlink("proc/43/fd/9", "/dev/vfio/17");
  host.write("proc/43/cmdline",
             fmt::format("/opt/secret/qemu-kvm{0}-name{0}guest=secret{0}", '\0'));
  host.write("proc/43/fdinfo/9", "vfio-device-syspath: /sys/devices/secret/0000:03:00.1\n");
  host.write("proc/43/cgroup", "0::/machine.slice/secret.scope\n");

  const std::string file = dir.path() / "capture.tar";
  const auto before = flat(top({"doctor", "--capture", file}), 1);
  EXPECT_THAT(before, AllOf(HasSubstr("6.16.3-secret"), HasSubstr("Saved " + file)));
  const auto bytes = read_file(file);
  for (const std::string name : {"secret", host.path().c_str(), dir.path().c_str(), ZES_TOP}) {
    EXPECT_EQ(bytes.find(name), std::string::npos) << name;
  }

  const TempDir copy;
  const auto unpacked = run({"tar", "-xvvf", file, "-C", copy.path()});
  ASSERT_EQ(unpacked.status, 0);
  EXPECT_EQ(unpacked.err, "");
  EXPECT_THAT(unpacked.out,
              AllOf(ContainsRegex(" 0/0 [^\n]* answers.txt"), HasSubstr("fd/9 -> /dev/vfio/17")));
  EXPECT_THAT(read_file(copy.path() / "proc/2/fdinfo/9"), HasSubstr("/0000:03:00.1\n"));
  EXPECT_THAT(read_file(copy.path() / "doctor.txt"), HasSubstr("Linux 6.16.3\n"));
  EXPECT_EQ(read_file(copy.path() / b60.dir() / "sriov_admin/vf1/profile/vram_quota"), "4096\n");

  environment["ZES_SHIM_ROOT"] = copy.path();
  EXPECT_THAT(findings(), AllOf(HasSubstr("0000:00:02.0"), HasSubstr("ok driver i915"),
                                HasSubstr("ok PMU xe_0000_03_00.0"), HasSubstr("VFs 2 enabled"),
                                HasSubstr("paranoid is 3"), HasSubstr("CAP_PERFMON is held")));
  EXPECT_THAT(
      top({"--json", "-n", "1", "-s", "1"}).out,
      AllOf(HasSubstr(R"("0000:03:00.1")"), HasSubstr(R"("process-1")"), HasSubstr(R"("vm-3")")));
}

TEST_F(Doctor, CaptureReplacesNothingAndLeavesNoHalfFile) {
  const TempDir out;
  const auto file = out.write("taken.tar", "mine");
  EXPECT_THAT(top({"doctor", "--capture", file}).err, HasSubstr("File exists"));
  EXPECT_EQ(read_file(file), "mine");

  out.remove("taken.tar");
  const auto cut =
      shell(fmt::format("(ulimit -f 1; \"$0\" doctor --capture '{}') 2>&1 | cat", file));
  EXPECT_THAT(cut.out, HasSubstr("File too large"));
  EXPECT_TRUE(std::filesystem::is_empty(out.path()));
}

}  // namespace
}  // namespace zes::test
