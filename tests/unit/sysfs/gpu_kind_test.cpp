#include <fmt/core.h>

#include "backend/sysfs/gpu_kind.hpp"
#include "backend/sysfs/kernel_driver.hpp"
#include "unit/sysfs/machine.hpp"

namespace zes::test {
namespace {

class GpuKind : public Machine {
 protected:
  // With no more than a VF has. Gives its folder.
  std::string add(const std::string& address, const std::string& driver, unsigned id) {
    tree.add_function(address, 0x8086, 0x030000, driver);
    auto dir = FakeCard{.address = address}.dir();
    tree.write(dir + "/device", fmt::format("{:#06x}\n", id));
    tree.write(dir + (driver == "xe" ? "/tile0/gt0/.keep" : "/drm/card0/engine/rcs0/name"), "");
    return dir;
  }

  void set_cpu_flags(const std::string& flags) { tree.write("proc/cpuinfo", "flags\t: " + flags); }

  void add_plain_pmu() {
    tree.write("sys/bus/event_source/devices/i915/type", "20\n");
    tree.write("sys/bus/event_source/devices/i915/events/rcs0-busy", "config=0x0\n");
  }

  // As the choice of a relay sees it, and as a reader of the counters is told.
  bool is_called_vf(std::size_t index = 0) {
    const auto root = sysfs::Dir::root(tree.path().string());
    const bool gets_port =
        sysfs::looks_like_passed_vf(root, sysfs::PciFunction::list(root).value().at(index));
    const auto card = scan().cards.at(index);
    EXPECT_TRUE(card->check_binding());
    const bool told =
        fails(card->read(raw), Cause::unsupported, "function in a guest; measure it on the host");
    EXPECT_EQ(told, gets_port);
    return told;
  }
};

TEST_F(GpuKind, AVfIsKnownUnderEitherDriverButOnlyInAGuest) {
  add("0000:00:02.0", "xe", 0xe211);
  add("0000:06:10.0", "i915", 0xa7a0);
  set_cpu_flags("fpu hypervisor");
  EXPECT_TRUE(is_called_vf(0) && is_called_vf(1));
  EXPECT_TRUE(fails(scan().cards.at(0)->engines(), Cause::unsupported, "measure it on the host"));
  const auto vf = scan().cards.at(1);
  EXPECT_TRUE(fails(vf->sensors()->energy_meters(), Cause::unsupported, "measure it on the host"));

  set_cpu_flags("fpu");
  EXPECT_FALSE(is_called_vf(0) || is_called_vf(1));
  tree.write("sys/class/dmi/id/sys_vendor", "QEMU\n");
  EXPECT_TRUE(is_called_vf(0) && is_called_vf(1));
}

TEST_F(GpuKind, AWholeGpuInAGuestIsNoVfEvenWithoutAPmu) {
  set_cpu_flags("fpu hypervisor");
  for (const auto& [driver, sign] : {std::pair{"xe", "/tile0/gt0/freq0/rp0_freq"},
                                     {"xe", "/hwmon/hwmon1/name"},
                                     {"i915", "/sriov_totalvfs"},
                                     {"i915", "/drm/card0/gt/gt0/rps_RP0_freq_mhz"},
                                     {"i915", "/drm/card0/gt_RP0_freq_mhz"},
                                     {"i915", "/drm/card0/prelim_iov/mode"}}) {
    const auto dir = add("0000:06:10.0", driver, 0x56a0);
    tree.write(dir + sign, "7\n");
    EXPECT_FALSE(is_called_vf()) << sign;
    tree.remove(dir);
    tree.remove("sys/devices");
  }
}

TEST_F(GpuKind, ThePlainPmuIsTheWholeIntegratedGpusAndNotThatOfAVfBeforeIt) {
  set_cpu_flags("fpu hypervisor");
  add("0000:00:02.0", "i915", 0x56c0);
  add("0000:01:00.0", "i915", 0xa7a0);
  tree.write(add("0000:06:10.0", "i915", 0x3e92) + "/drm/card0/gt_RP0_freq_mhz", "1200\n");
  add_plain_pmu();
  EXPECT_TRUE(is_called_vf(0) && is_called_vf(1));
  EXPECT_FALSE(is_called_vf(2));
}

// The doctor offers new firmware only if so.
TEST_F(GpuKind, ItsDriverTellsWhetherTheKernelCountsVfs) {
  const auto counts_vfs = [&](std::size_t index) {
    const sysfs::Host host{sysfs::Dir::root(tree.path().string()), kernel};
    const auto gpu = sysfs::PciFunction::list(host.root).value().at(index);
    return sysfs::find_driver_kind(gpu.driver())->make(host, gpu)->kernel_counts_vfs();
  };
  add("0000:00:02.0", "i915", 0xa7a0);
  add_plain_pmu();
  const FakeCard xe;
  tree.add_card(xe);
  EXPECT_FALSE(counts_vfs(0));
  EXPECT_TRUE(counts_vfs(1));

  tree.write("sys/bus/event_source/devices/i915/events/rcs0-busy-ticks", "config=0x3\n");
  tree.remove(xe.pmu_dir() + "/format/function");
  EXPECT_TRUE(counts_vfs(0));
  EXPECT_FALSE(counts_vfs(1));
}

TEST_F(GpuKind, IsIntegratedByItsFamilyAndNotByItsAddress) {
  struct Gpu {
    const char* driver;
    unsigned id;
    bool integrated;
  };
  for (const auto& [driver, id, integrated] : std::vector<Gpu>{{"i915", 0x0412, true},
                                                               {"i915", 0x5916, true},
                                                               {"i915", 0xa7a0, true},
                                                               {"xe", 0x4680, true},
                                                               {"xe", 0x64a0, true},
                                                               {"xe", 0xb080, true},
                                                               {"i915", 0x4905, false},
                                                               {"i915", 0x56c0, false},
                                                               {"i915", 0x0bd5, false},
                                                               {"xe", 0xe211, false},
                                                               {"xe", 0x674c, false}}) {
    for (const char* address : {"0000:00:02.0", "0000:06:10.0"}) {
      const auto dir = add(address, driver, id);
      const auto fresh = sysfs::open_backend_with({.root = tree.path()}, kernel).value();
      EXPECT_EQ(fresh->scan().value().cards.at(0)->info().integrated, integrated)
          << fmt::format("{:#x} at {}", id, address);
      tree.remove(dir);
    }
  }
}

}  // namespace
}  // namespace zes::test
