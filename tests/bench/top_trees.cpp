#include "bench/top_trees.hpp"

#include <fmt/core.h>

namespace zes::bench {
namespace {

using Files = std::initializer_list<std::pair<std::string, std::string>>;

void write_files(const test::FakeTree& tree, const std::string& folder, Files files) {
  for (const auto& [name, text] : files)
    tree.write(std::filesystem::path{folder} / name, text + '\n');
}

void add_sensors(const test::FakeTree& tree, const test::FakeCard& card) {
  for (const auto& gt : card.gts) {
    write_files(tree, fmt::format("{}/tile0/gt{}/freq0", card.dir(), gt.id),
                {{"act_freq", "1200"},
                 {"cur_freq", "1400"},
                 {"rpe_freq", "600"},
                 {"rpn_freq", "400"},
                 {"throttle/status", "0"}});
  }
  write_files(tree, card.dir() + "/hwmon/hwmon3",
              {{"name", "xe"},
               {"energy1_input", "5000000"},
               {"energy2_input", "4000000"},
               {"temp2_input", "45000"},
               {"temp3_input", "50000"}});
}

void add_profile(const test::FakeTree& tree, const test::FakeCard& card, const std::string& name) {
  write_files(tree, fmt::format("{}/sriov_admin/{}/profile", card.dir(), name),
              {{"exec_quantum_ms", "16"},
               {"preempt_timeout_us", "16000"},
               {"sched_priority", "[low] normal high"},
               {"vram_quota", "536870912"}});
}

void add_i915_events(const test::FakeTree& tree, const std::string& pmu) {
  // An event's config is its engine's class, its instance and the kind of sample.
  for (const auto& [engine, config] : {std::pair{"rcs0", 0x0000},
                                       {"bcs0", 0x1000},
                                       {"vcs0", 0x2000},
                                       {"vcs1", 0x2010},
                                       {"vecs0", 0x3000},
                                       {"vecs1", 0x3010},
                                       {"ccs0", 0x4000}}) {
    for (const auto& [sample, kind] : {std::pair{"busy", 0}, {"wait", 1}, {"sema", 2}}) {
      tree.write(fmt::format("{}/events/{}-{}", pmu, engine, sample),
                 fmt::format("config={:#x}\n", config + kind));
    }
  }
}

}  // namespace

std::string card_address(unsigned card) { return fmt::format("0000:{:02x}:00.0", 3 + card); }

unsigned vfio_group(unsigned card, unsigned vf) { return 64 * card + vf; }

void add_xe_cards(test::FakeTree& tree, unsigned cards, unsigned vfs) {
  tree.symlink("proc", "/proc");
  for (unsigned index = 0; index < cards; ++index) {
    const test::FakeCard card{.address = card_address(index), .index = index};
    tree.add_card(card);
    tree.set_vfs(card, vfs);
    add_sensors(tree, card);
    add_profile(tree, card, "pf");
    for (unsigned vf = 1; vf <= vfs; ++vf) {
      const unsigned group = vfio_group(index, vf);
      add_profile(tree, card, fmt::format("vf{}", vf));
      tree.symlink(fmt::format("{}/virtfn{}/iommu_group", card.dir(), vf - 1),
                   fmt::format("../iommu_groups/{}", group));
      tree.write(fmt::format("{}/virtfn{}/vfio-dev/vfio{}/uevent", card.dir(), vf - 1, group), "");
    }
  }
}

void add_i915_card(test::FakeTree& tree) {
  const test::FakeCard card{.address = card_address(0)};
  tree.symlink("proc", "/proc");
  tree.add_function(card.address, 0x8086, 0x030000, "i915");
  tree.symlink(card.dir() + "/subsystem", "/sys/bus/pci");
  write_files(tree, card.dir(),
              {{"device", "0x56a0"},
               {"enable", "1"},
               {"uevent", "DRIVER=i915\nPCI_ID=8086:56A0\nPCI_SLOT_NAME=" + card.address},
               {"power/runtime_status", "active"},
               {"drm/card0/gt/gt0/rps_RP1_freq_mhz", "600"},
               {"drm/card0/gt/gt0/throttle_reason_status", "0"},
               {"drm/card0/gt/gt0/rps_act_freq_mhz", "1200"},
               {"drm/card0/gt/gt0/rps_cur_freq_mhz", "1400"}});

  const auto device = canonical(tree.path() / card.dir());
  const auto from_class = "../.." / device.lexically_relative(canonical(tree.path() / "sys"));
  for (const auto& [node, minor] : {std::pair{"card0", 0}, {"renderD128", 128}}) {
    const auto folder = card.dir() + "/drm/" + node;
    tree.write(folder + "/uevent",
               fmt::format("MAJOR=226\nMINOR={}\nDEVNAME=dri/{}\n", minor, node));
    tree.symlink(folder + "/subsystem", "/sys/class/drm");
    tree.write(fmt::format("run/udev/data/c226:{}", minor), "I:1\n");  // or nvtop passes it over
    tree.symlink(fmt::format("sys/class/drm/{}", node), from_class / "drm" / node);
  }

  const std::string pmu = "devices/i915_0000_03_00.0";
  write_files(tree, "sys/" + pmu,
              {{"type", "20"}, {"cpumask", "0"}, {"format/i915_eventid", "config:0-20"}});
  add_i915_events(tree, "sys/" + pmu);
  tree.symlink("sys/bus/event_source/" + pmu, "../../../" + pmu);
}

}  // namespace zes::bench
