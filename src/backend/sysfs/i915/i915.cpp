#include "backend/sysfs/i915/i915.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "backend/sysfs/gpu_kind.hpp"
#include "backend/sysfs/i915/i915_counters.hpp"
#include "backend/sysfs/i915/i915_files.hpp"

namespace zes::sysfs {
namespace {

class I915Driver final : public KernelDriver {
 public:
  I915Driver(Host host, PciFunction pci) : host_{std::move(host)}, pci_{std::move(pci)} {}

  Result<std::uint32_t> tiles() override {
    return load_engines().map([this] { return engines_.back().id.tile + 1; });
  }

  Result<std::vector<EngineId>> engines() override {
    if (auto loaded = load_engines(); !loaded) return fail(loaded.error());
    std::vector<EngineId> ids(engines_.size());
    std::ranges::transform(engines_, ids.begin(), &I915Engine::id);
    return ids;
  }

  SensorLayout sensor_layout(const CardInfo& card) const override {
    return i915_sensor_layout(card);
  }

  Result<> check_vf_counters() override {
    const auto counted = counts_vfs();
    if (!counted)
      return counted.error().cause == Cause::permission ? Result<>{} : fail(counted.error());
    if (*counted) return {};
    if (!is_prelim()) {
      return fail(Cause::unsupported,
                  fmt::format("this kernel's i915 has no per-VF counters for {}", address()),
                  "use xe, or on a Flex or Max card Intel's out-of-tree i915");
    }
    return fail(Cause::unsupported,
                fmt::format("the firmware of {} has counted no time for any VF", address()),
                "use GuC firmware that has interface 1.14.1 or newer, or start a VF");
  }

  Result<> read(std::uint32_t vfs, RawCounters& out) override {
    if (auto opened = open_counters(vfs); !opened) return opened;
    if (in_ticks_) {
      if (auto loaded = load_clock(); !loaded) return loaded;
    }
    out.ticks_per_second.assign(engines_.size(), in_ticks_ ? clock_hz_ : 1e9);
    return counters_->read(out);
  }

  Result<> read_entitled(std::uint32_t vfs, RawCounters& out) override {
    if (!entitled_) {
      if (auto opened = open_entitled(vfs); !opened) return opened;
    }
    out.functions = vfs + 1;
    out.ticks_per_second.assign(engines_.size(), clock_hz_);
    out.ticks.resize(entitled_->size());
    auto done = entitled_->read(out.ticks);
    if (!done) entitled_.reset();
    return done;
  }

  void close_counters() override {
    counters_.reset();
    entitled_.reset();
    pmu_.reset();
  }

  Result<std::optional<std::uint64_t>> vram_quota_bytes(std::uint32_t function) override {
    const auto read = [&](const I915Files& files) { return files.vram_quota_bytes(function); };
    return unless_unreadable(I915Files::find(pci_).and_then(read), std::nullopt);
  }

  Result<MemoryUse> memory_use(std::uint32_t function) override {
    return I915Files::find(pci_).and_then(
        [&](const I915Files& files) { return files.memory_use(function); });
  }

  Schedule schedule(std::uint32_t function) override {
    const auto files = I915Files::find(pci_);
    if (!files) return {fail(files.error()), fail(files.error())};
    return files->schedule(function);
  }

  std::string_view activity_source() const override {
    return is_prelim() ? "i915-prelim-pmu" : "i915-pmu";
  }

  std::vector<Check> check_support(std::uint32_t /*vfs*/, const Result<>& activity) override {
    if (has_i915_pmu(host_, pci_)) return {{Verdict::ok, "PMU", "it has engine events"}};
    if (!activity) return {from_error(Verdict::gap, "PMU", activity.error())};
    return {{Verdict::note, "PMU", "it changed during the check"}};
  }

  bool kernel_counts_vfs() override { return is_prelim(); }

 private:
  std::string address() const { return pci_.address().str(); }

  bool is_prelim() const {
    if (pmu_) return prelim_;
    const auto pmu = I915Pmu::find(host_, pci_);
    return pmu && pmu->has(I915Sample::busy_ticks);
  }

  Result<> load_engines() {
    if (!engines_.empty()) return {};
    const auto files = I915Files::find(pci_);
    auto names = unless_unreadable(I915Pmu::find(host_, pci_).map(&I915Pmu::engine_names), {});
    if (!names) return fail(names.error());
    const auto tiles = unless_unreadable(files.map(&I915Files::tiles), 1);
    if (!tiles) return fail(tiles.error());
    engines_ = place_i915_engines(*names, *tiles);
    if (!engines_.empty()) return {};

    names = unless_unreadable(files.and_then(&I915Files::engine_names), {});
    if (!names) return fail(names.error());
    engines_ = place_i915_engines(*names, *tiles);
    if (!engines_.empty()) return {};
    return fail(Cause::unsupported, fmt::format("i915 lists no engines for {}", address()),
                "see what i915 says in the kernel log");
  }

  Result<> load_pmu() {
    if (pmu_) return {};
    auto pmu = I915Pmu::find(host_, pci_);
    if (!pmu && pmu.error().cause != Cause::unsupported) return fail(pmu.error());
    prelim_ = pmu && pmu->has(I915Sample::busy_ticks);
    if (!prelim_ && !(pmu && pmu->has(I915Sample::busy_ns))) return fail(no_counters());
    if (auto loaded = load_engines(); !loaded) return loaded;
    pmu_ = std::move(*pmu);
    return {};
  }

  Error no_counters() const {
    const auto reason = fmt::format("i915 has no engine counters for {}", address());
    if (is_guest_vf(host_.root, pci_)) {
      return {Cause::unsupported, reason + guest_vf_clause, guest_vf_remedy};
    }
    return {Cause::unsupported, reason, "use a kernel that is built with perf events"};
  }

  Result<> load_clock() {
    if (clock_hz_ != 0) return {};
    return find_i915_clock_hz(host_, pci_, *pmu_, engines_.front()).map([this](double hz) {
      clock_hz_ = hz;
    });
  }

  // Only the prelim i915 needs its counters opened for the answer.
  Result<bool> counts_vfs() {
    if (auto loaded = load_pmu(); !loaded) return fail(loaded.error());
    if (!prelim_) return false;
    if (!counters_) {
      if (auto opened = open_counters(pci_.enabled_vfs()); !opened) return fail(opened.error());
    }
    return counters_->counts_vfs();
  }

  // Nanoseconds need no clock rate, but know no functions, and in SR-IOV mode the prelim i915
  // refuses them even with no VFs.
  Result<> open_counters(std::uint32_t vfs) {
    if (counters_ && opened_vfs_ == vfs) return {};
    counters_.reset();
    if (auto loaded = load_pmu(); !loaded) return loaded;
    in_ticks_ = prelim_ && (vfs > 0 || !pmu_->has(I915Sample::busy_ns));
    auto opened = in_ticks_ ? I915Counters::open(*pmu_, I915Sample::busy_ticks, engines_, vfs)
                            : I915Counters::open(*pmu_, I915Sample::busy_ns, engines_, 0);
    if (!opened) return fail(opened.error());
    counters_ = std::move(*opened);
    opened_vfs_ = vfs;
    return {};
  }

  Result<> open_entitled(std::uint32_t vfs) {
    if (auto loaded = load_pmu(); !loaded) return loaded;
    if (!prelim_) {
      return fail(Cause::unsupported,
                  fmt::format("this kernel's i915 has no entitlement counters for {}", address()));
    }
    if (auto loaded = load_clock(); !loaded) return loaded;
    const auto functions = vfs > 0 ? std::optional{I915Functions{0, vfs}} : std::nullopt;
    auto opened = pmu_->open(I915Sample::entitled_ticks, engines_, functions);
    if (!opened) return fail(opened.error());
    entitled_ = std::move(*opened);
    return {};
  }

  Host host_;
  PciFunction pci_;
  std::vector<I915Engine> engines_;  // kept for good, since handles follow it
  double clock_hz_ = 0;              // 0 until it is needed

  std::optional<I915Pmu> pmu_;
  bool prelim_ = false;  // of `pmu_`

  std::optional<I915Counters> counters_;
  std::uint32_t opened_vfs_ = 0;
  bool in_ticks_ = false;
  std::optional<PerfCounters> entitled_;
};

std::unique_ptr<KernelDriver> make_i915_driver(const Host& host, const PciFunction& function) {
  return std::make_unique<I915Driver>(host, function);
}

// Only the i915 of Flex and Max says "VF". The others just give a VF no clocks and no PMU.
bool is_i915_guest_vf(const Dir& root, const PciFunction& gpu) {
  const auto files = I915Files::find(gpu);
  if (!files) return false;
  if (const auto said = files->says_vf()) return *said;
  // The oldest GPUs have no clocks either, so the machine must be known to be a guest.
  return !has_i915_controls(gpu) && !has_i915_pmu({.root = root}, gpu) &&
         is_virtual_machine(root).value_or(false);
}

constexpr std::array i915_captured_files{
    "drm/card*/engine/*/",
    "drm/card*/engine/*/@(timeslice_duration|preempt_timeout|heartbeat_interval)_ms",
    "drm/card*/gt_RP0_freq_mhz",
    "drm/card*/gt/gt*/@(addr_range|rps_*_freq_mhz|throttle_reason_*)",
    "drm/card*/prelim_iov/mode",
    "drm/card*/prelim_iov/@(pf|vf*)/gt*/@(exec_quantum_ms|preempt_timeout_us|lmem_quota)",
    "drm/card*/prelim_iov/@(pf|vf*)/gt*/sched_priority",
    "drm/card*/prelim_iov/pf/gt*/policies/sched_if_idle",
    "drm/card*/prelim_iov/vf*/telemetry/lmem_alloc_size"};

}  // namespace

constinit const DriverKind i915_kind{
    .name = "i915",
    .make = make_i915_driver,
    .is_guest_vf = is_i915_guest_vf,
    .counting_wakes = false,
    .discrete_ids_are_known = true,  // it takes on no new cards
    .quantum_files = "drm/card*/prelim_iov/{}/gt*/exec_quantum_ms",
    .quantum_caveat = "Under i915-sriov-dkms, setting a VF's quantum turns auto-provisioning off.",
    .captured_files = i915_captured_files};

}  // namespace zes::sysfs
