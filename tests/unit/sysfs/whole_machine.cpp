#include "unit/sysfs/whole_machine.hpp"

#include <fmt/core.h>

#include "backend/sysfs/sysfs_backend.hpp"
#include "unit/sysfs/fake_kernel.hpp"

namespace zes::test {
namespace {

using Contents = std::initializer_list<std::pair<const char*, const char*>>;

void write_all(const FakeTree& tree, const std::string& folder, Contents contents) {
  for (const auto& [name, text] : contents)
    tree.write(folder + "/" + name, text + std::string{"\n"});
}

void add_xe_card(FakeTree& tree) {
  const FakeCard card;
  tree.add_card(card);
  tree.set_vfs(card, 2);
  write_all(tree, card.dir() + "/tile0/gt0/freq0",
            {{"act_freq", "1200"},
             {"cur_freq", "1400"},
             {"throttle/status", "1"},
             {"throttle/reason_pl1", "1"}});
  write_all(tree, card.dir() + "/hwmon/hwmon3",
            {{"name", "xe"}, {"energy1_input", "5000000"}, {"temp2_input", "45000"}});
  write_all(
      tree, card.dir() + "/sriov_admin/vf1/profile",
      {{"exec_quantum_ms", "16"}, {"sched_priority", "[low] normal high"}, {"vram_quota", "4096"}});
}

void add_i915_card(FakeTree& tree) {
  const FakeCard card{.address = "0000:00:02.0"};
  tree.add_function(card.address, 0x8086, 0x030000, "i915");
  write_all(tree, card.dir(),
            {{"device", "0x4680"},
             {"drm/card1/engine/rcs0/name", "rcs0"},
             {"drm/card1/gt/gt0/rps_act_freq_mhz", "300"}});
  write_all(tree, card.dir() + "/power",
            {{"control", "auto"},
             {"runtime_status", "active"},
             {"runtime_suspended_time", "10"},
             {"autosuspend_delay_ms", "1000"}});
  write_all(tree, "sys/bus/event_source/devices/i915",
            {{"type", "9"},
             {"cpumask", "0"},
             {"format/i915_eventid", "config:0-20"},
             {"events/rcs0-busy", "config=0x0"}});
}

void add_processes(const FakeTree& tree) {
  write_all(tree, "proc",
            {{"sys/kernel/perf_event_paranoid", "3"},
             {"thread-self/status", "Name:\ttop\nCapEff:\t0000004000000000"},
             {"42/comm", "ffmpeg"},
             {"42/fdinfo/3", "drm-driver:\txe\ndrm-client-id:\t1\ndrm-pdev:\t0000:03:00.0"}});
  tree.symlink("proc/42/fd/3", "/dev/dri/renderD128");
}

// A VM holds the xe card's first VF, and a pod its second.
void add_owners(FakeTree& tree) {
  using namespace std::string_view_literals;
  const FakeCard card;
  tree.symlink(card.dir() + "/virtfn0/iommu_group", "../iommu_groups/41");
  tree.set_driver(card.vf_address(2), "xe");
  write_all(tree, card.dir(),
            {{"virtfn0/vfio-dev/vfio0/dev", "511:0"}, {"virtfn1/drm/renderD191/dev", "226:191"}});
  tree.write("sys/class/vfio/41/dev", "240:0\n");
  write_all(tree, "proc",
            {{"sys/kernel/hostname", "node-3"},
             {"50/comm", "kvm"},
             {"50/fdinfo/3", "vfio-device-syspath: /sys/devices/root/0000:03:00.1"},
             {"60/cgroup", "0::/kubepods/pod26a1a59b-8013-459b-9a20-a611facb1888"},
             {"60/root/etc/hostname", ""},
             {"60/environ", "HOSTNAME=web-0"}});
  tree.write("proc/50/cmdline", "kvm\0-name\0web\0"sv);
  tree.symlink("proc/50/fd/3", "anon_inode:[vfio-device]");
  tree.symlink("proc/60/fd/3", "/dev/dri/renderD191");
}

class Surveyor {
 public:
  Surveyor(Card& card, Survey& survey) : card_{card}, survey_{survey} {}

  void ask_for_everything() {
    const bool has_engines = note("engines", card_.engines());
    const auto vfs = card_.check_binding();
    if (!note("binding", vfs)) return;

    RawCounters raw;
    if (has_engines) note("activity", card_.read(raw));
    if (has_engines) note("entitlement", card_.read_entitled(raw));
    note("processes", card_.clients());
    card_.power_state();
    read_sensors("clock", card_.sensors()->clocks());
    read_sensors("energy", card_.sensors()->energy_meters());
    read_sensors("temperature", card_.sensors()->plain[temperature_kind]());
    if (*vfs == 0) return;

    note("VF", card_.function_info(1));
    for (const auto vf : {1U, 2U}) note("owner", card_.owner(vf));
    const auto schedule = card_.schedule(1);
    note("quantum", schedule.quantum_ms);
    note("priority", schedule.priority);
  }

 private:
  template <typename T>
  bool note(std::string_view value, const Result<T>& result) {
    if (result) return true;
    survey_.missing.push_back(fmt::format("{} {}", card_.info().driver, value));
    survey_.failures_without_reason += result.error().reason.empty() ? 1 : 0;
    return false;
  }

  template <typename Sensor>
  void read_sensors(std::string_view kind, const Result<std::vector<Sensor>>& sensors) {
    if (note(kind, sensors)) note(kind, sensors->front().read());
  }

  Card& card_;
  Survey& survey_;
};

}  // namespace

WholeMachine::WholeMachine() {
  add_xe_card(tree_);
  add_i915_card(tree_);
  add_processes(tree_);
  add_owners(tree_);
  for (const auto& entry : std::filesystem::recursive_directory_iterator{tree_.path()}) {
    if (entry.is_symlink() || !entry.is_regular_file()) continue;
    contents_[entry.path().lexically_relative(tree_.path())] = read_file(entry.path());
  }
  for (const auto& [file, content] : contents_) files_.push_back(file);
}

void WholeMachine::mend(const std::string& file) const {
  tree_.remove(file);
  tree_.write(file, content(file));
}

Survey WholeMachine::survey(int perf_error) const {
  const auto kernel = std::make_shared<FakeKernel>();
  kernel->cards.emplace_back();
  kernel->open_error = perf_error;
  const auto backend = sysfs::open_backend_with({.root = tree_.path(), .let_sleep = true}, kernel);
  const auto cards = backend.value()->scan().value().cards;

  Survey survey{.cards = cards.size()};
  for (const auto& card : cards) Surveyor{*card, survey}.ask_for_everything();
  return survey;
}

}  // namespace zes::test
