#include "backend/sysfs/xe/xe.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>

#include <fmt/core.h>

#include "backend/sysfs/gpu_kind.hpp"
#include "backend/sysfs/perf/perf_counters.hpp"
#include "backend/sysfs/xe/xe_counters.hpp"
#include "backend/sysfs/xe/xe_engines.hpp"
#include "backend/sysfs/xe/xe_mirror.hpp"
#include "backend/sysfs/xe/xe_profile.hpp"
#include "backend/sysfs/xe/xe_tick_rate.hpp"
#include "support/log.hpp"

namespace zes::sysfs {
namespace {

class XeDriver final : public KernelDriver {
 public:
  XeDriver(Host host, PciFunction pci)
      : host_{std::move(host)}, pci_{std::move(pci)}, engines_{host_, pci_} {}

  Result<std::uint32_t> tiles() override {
    std::uint32_t count = 0;
    while (pci_.dir().has(fmt::format("tile{}", count))) ++count;
    if (count > 0) return count;

    // Only without those folders is it worth waking the card.
    return engines_.ids().map(
        [](const auto& ids) { return ids.empty() ? 1 : ids.back().tile + 1; });
  }

  Result<std::vector<EngineId>> engines() override { return engines_.ids(); }

  SensorLayout sensor_layout(const CardInfo& /*card*/) const override { return xe_sensor_layout(); }

  Result<> check_vf_counters() override {
    if (auto loaded = load_pmu(); !loaded) {
      return loaded.error().cause == Cause::permission ? Result<>{} : loaded;
    }
    if (!pmu_->has_functions()) {
      return fail(Cause::unsupported,
                  fmt::format("xe cannot tell the functions of {} apart", pci_.address().str()),
                  "use Linux 6.16 or newer");
    }
    // If the layout cannot be found, `read` reports why.
    if (!layout_ && !load_layout(pci_.enabled_vfs())) return {};
    if (!layout_->mirrored) return {};
    return fail(Cause::unsupported,
                fmt::format("the firmware of {} refused to count each function by itself",
                            pci_.address().str()),
                "update the GuC firmware and enable the VFs anew; the kernel log has the refusal");
  }

  [[gnu::hot]] Result<> read(std::uint32_t vfs, RawCounters& out) override {
    if (!active_) {
      if (auto opened = open_active(vfs); !opened) return opened;
    }
    if (rate_check_->is_due()) {
      if (auto checked = check_tick_rates(vfs); !checked) return checked;
    }
    if (std::exchange(has_new_rates_, false) || out.ticks_per_second.empty()) copy_tick_rates(out);
    auto done = active_->read(out);
    // The caller takes the time of the reading, so nothing slow may follow it.
    return done && rate_check_->follow_work(*pmu_, out) ? active_->read(out) : done;
  }

  Result<> read_entitled(std::uint32_t vfs, RawCounters& out) override {
    if (!entitled_) {
      // Activity has the first claim on descriptors.
      auto opened = open_active(vfs).and_then([&] { return open(XeTicks::total, vfs); });
      if (!opened) return fail(opened.error());
      entitled_.emplace(std::move(*opened));
    }
    copy_tick_rates(out);
    auto done = entitled_->read(out);
    if (!done) entitled_.reset();
    return done;
  }

  // A function's total ticks run by a ratio in the same record as its activity. With a limited
  // quantum that ratio is 0 only until the firmware first writes the record.
  bool is_unwritten(std::size_t engine, std::uint32_t function) override {
    if (!active_) return false;
    const XeCounter total{XeTicks::total, layout_->rows.at(engine).engine, function};
    auto gauge = pmu_->gauge(std::array{total});
    return gauge && read_xe_schedule(pci_, function).quantum_ms.value_or(0) != 0 &&
           gauge->sees_movement() == false;
  }

  void close_counters() override {
    forget_layout();
    pmu_.reset();
  }

  Result<std::optional<std::uint64_t>> vram_quota_bytes(std::uint32_t function) override {
    return read_xe_vram_quota_bytes(pci_, function);
  }

  Result<MemoryUse> memory_use(std::uint32_t /*function*/) override {
    return fail(Cause::unsupported, "xe does not tell how much memory a function uses");
  }

  Schedule schedule(std::uint32_t function) override { return read_xe_schedule(pci_, function); }

  std::string_view activity_source() const override { return "xe-pmu"; }

  std::vector<Check> check_support(std::uint32_t vfs, const Result<>& /*activity*/) override {
    return check_xe_support(host_, pci_, vfs);
  }

  std::vector<Check> check_counters(std::uint32_t functions) override {
    return check_xe_ticks(host_, pci_, functions);
  }

  bool kernel_counts_vfs() override { return load_pmu() && pmu_->has_functions(); }

  std::string describe_engines() override {
    std::string text;
    for (const auto& engine : query_xe_engines(host_, pci_).value_or(std::vector<XeEngine>{})) {
      text += fmt::format("  {}:{} is instance {} of GT {}, at {} Hz\n", engine.id.tile,
                          engine.id.name(), engine.gt_instance, engine.gt, engine.clock_hz);
    }
    return text;
  }

 private:
  // The engines, and how many functions each one counts, with that many VFs enabled.
  struct CounterLayout {
    std::uint32_t vfs = 0;
    std::vector<XeRow> rows;
    bool mirrored = false;  // on any GT, for each has a firmware of its own
  };

  Result<> load_pmu() {
    if (pmu_) return {};
    return XePmu::find(host_, pci_).map([this](auto found) { pmu_ = std::move(found); });
  }

  // Functions past the enabled VFs open too, but they mirror the device or stand still.
  std::uint32_t function_count(std::uint32_t vfs) const {
    return pmu_->has_functions() ? vfs + 1 : 1;
  }

  Result<> load_layout(std::uint32_t vfs) {
    if (layout_ && layout_->vfs == vfs) return {};
    auto rows = engines_.rows(function_count(vfs));
    if (!rows) return fail(rows.error());

    CounterLayout layout{.vfs = vfs, .rows = std::move(*rows)};
    // An engine that has never worked may show nothing, so the next one is asked.
    std::map<std::uint16_t, bool> gt_mirrors;
    for (const auto& [engine, functions] : layout.rows) {
      if (functions <= 1 || gt_mirrors.contains(engine.gt)) continue;
      const auto mirroring = find_xe_mirroring(*pmu_, pci_, engine, vfs);
      if (!mirroring) return fail(mirroring.error());
      if (*mirroring == XeMirroring::unclear) continue;
      layout.mirrored |= gt_mirrors[engine.gt] = *mirroring == XeMirroring::found;
    }
    for (auto& [engine, functions] : layout.rows) {
      if (functions > 1 && gt_mirrors[engine.gt]) functions = 1;
    }
    layout_ = std::move(layout);
    return {};
  }

  void forget_layout() {
    rate_check_.reset();
    entitled_.reset();
    active_.reset();
    layout_.reset();
  }

  // If a probe ran out of descriptors, names the limit that all the counters need, not the probe.
  Error explain_descriptor_need(std::uint32_t vfs, const Error& otherwise) {
    const auto ids = engines_.ids();
    if (!ids || otherwise.cause != Cause::exhausted) return otherwise;
    const DescriptorClaim claim{ids->size() * function_count(vfs)};
    const auto fits = claim.check("the perf counters of " + pmu_->name());
    return fits ? otherwise : fits.error();
  }

  Result<XeCounters> open(XeTicks ticks, std::uint32_t vfs) {
    const auto measured = load_layout(vfs).and_then(
        [&] { return measure_xe_tick_rates(*pmu_, pci_, layout_->rows); });
    if (!measured) return fail(explain_descriptor_need(vfs, measured.error()));
    engines_.set_tick_rates(*measured, layout_->rows);
    const auto functions = layout_->mirrored ? 1 : function_count(vfs);
    return XeCounters::open(*pmu_, ticks, layout_->rows, functions);
  }

  Result<> open_active(std::uint32_t vfs) {
    if (active_) return {};
    if (auto loaded = load_pmu(); !loaded) return loaded;
    auto opened = open(XeTicks::active, vfs);
    // A write to ccs_mode takes engines away without a rebind.
    if (!opened && opened.error().error_number == ENOENT && engines_.look_again()) {
      layout_.reset();
      opened = open(XeTicks::active, vfs);
    }
    if (!opened) return fail(opened.error());
    active_ = std::move(*opened);
    rate_check_.emplace(layout_->rows);
    has_new_rates_ = true;
    return {};
  }

  // Before the read, so that a new rate counts for the interval that showed it.
  [[gnu::cold]] Result<> check_tick_rates(std::uint32_t vfs) {
    const auto findings = rate_check_->advance(*pmu_, pci_);
    engines_.set_tick_rates(findings.rates_hz, layout_->rows);
    has_new_rates_ = true;
    for (const auto& [gt, hz] : findings.rates_hz) {
      log::warn(fmt::format("the ticks of GT {} of {} are now taken to run at {} Hz", gt,
                            pci_.address().str(), hz));
    }
    if (!findings.mirrored) return {};
    forget_layout();
    return open_active(vfs);
  }

  void copy_tick_rates(RawCounters& out) const {
    out.ticks_per_second.resize(layout_->rows.size());
    std::ranges::transform(layout_->rows, out.ticks_per_second.begin(),
                           [](const XeRow& row) { return row.engine.clock_hz; });
  }

  Host host_;
  PciFunction pci_;
  XeEngines engines_;
  std::optional<XePmu> pmu_;
  std::optional<CounterLayout> layout_;
  std::optional<XeCounters> active_;
  std::optional<XeTickRateCheck> rate_check_;  // as long as `active_`
  bool has_new_rates_ = false;                 // since the last `read`
  std::optional<XeEntitlements> entitled_;
};

std::unique_ptr<KernelDriver> make_xe_driver(const Host& host, const PciFunction& function) {
  return std::make_unique<XeDriver>(host, function);
}

// xe does not say so, but gives a VF no clocks and no PMU.
bool is_xe_guest_vf(const Dir& root, const PciFunction& gpu) {
  return !has_sriov_or_hwmon(gpu) && !gpu.dir().has("tile0/gt0/freq0") &&
         !Pmu::find(root, xe_pmu_name(gpu)) && is_virtual_machine(root).value_or(true);
}

constexpr std::array xe_captured_files{
    "sriov_admin/@(pf|vf*)/profile/@(exec_quantum_ms|preempt_timeout_us|sched_priority|vram_quota)",
    "tile*/gt*/", "tile*/gt*/freq0/*_freq", "tile*/gt*/freq0/throttle/@(status|reason_*)",
    "tile*/gt*/engines/*/@(timeslice_duration_us|preempt_timeout_us|job_timeout_ms)"};

}  // namespace

constinit const DriverKind xe_kind{.name = "xe",
                                   .make = make_xe_driver,
                                   .is_guest_vf = is_xe_guest_vf,
                                   .quota_remedy = "use Linux 7.0 or newer",
                                   .quantum_files = "sriov_admin/{}/profile/exec_quantum_ms",
                                   .captured_files = xe_captured_files};

}  // namespace zes::sysfs
