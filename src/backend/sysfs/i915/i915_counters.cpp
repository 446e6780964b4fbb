#include "backend/sysfs/i915/i915_counters.hpp"

#include <drm/i915_drm.h>

#include <thread>

#include "backend/sysfs/perf/rate_gauge.hpp"
#include "backend/sysfs/render_node.hpp"

namespace zes::sysfs {
namespace {

Result<double> ask_i915_clock_hz(const RenderNode& node) {
  int hz = 0;
  drm_i915_getparam request{.param = I915_PARAM_CS_TIMESTAMP_FREQUENCY, .value = &hz};
  if (auto done = node.query(DRM_IOCTL_I915_GETPARAM, &request); !done) return fail(done.error());
  if (hz <= 0) return malformed(node);
  return hz;
}

}  // namespace

Result<I915Counters> I915Counters::open(const I915Pmu& pmu, I915Sample sample,
                                        std::span<const I915Engine> engines, std::uint32_t vfs) {
  I915Counters made{vfs};
  auto device = pmu.open(sample, engines);
  if (!device) return fail(device.error());
  made.device_ = std::move(*device);
  if (vfs == 0) return made;

  auto functions = pmu.open(sample, engines, I915Functions{0, vfs});
  if (!functions) return fail(functions.error());
  made.functions_ = std::move(*functions);

  auto entitlements = pmu.open(I915Sample::entitled_ticks, engines.first(1), I915Functions{1, vfs});
  if (!entitlements && entitlements.error().cause == Cause::exhausted) {
    return fail(entitlements.error());
  }
  if (entitlements) {
    made.vf_entitlements_ = std::move(*entitlements);
    // Long enough for a tick of a VF that has a 64th of the time.
    std::this_thread::sleep_for(std::chrono::microseconds{50});
  }
  return made;
}

Result<bool> I915Counters::counts_vfs() {
  if (!functions_ || !device_) return functions_.has_value();
  auto moved = has_moved(*functions_, 1);
  if (moved == false && vf_entitlements_) moved = has_moved(*vf_entitlements_, 0);
  if (moved == true) {
    device_.reset();
    vf_entitlements_.reset();
  }
  return moved;
}

Result<> I915Counters::read(RawCounters& out) {
  const auto apart = counts_vfs();
  if (!apart) return fail(apart.error());
  const auto& counters = *apart ? *functions_ : *device_;
  out.functions = *apart ? vfs_ + 1 : 1;
  out.ticks.resize(counters.size());
  return counters.read(out.ticks);
}

// Each engine's counters are `first_vf` others, then the VFs'. All started at 0.
Result<bool> I915Counters::has_moved(const PerfCounters& counters, std::size_t first_vf) {
  scratch_.resize(counters.size());
  if (auto done = counters.read(scratch_); !done) return fail(done.error());
  for (std::size_t i = 0; i < scratch_.size(); ++i) {
    if (i % (first_vf + vfs_) >= first_vf && scratch_[i] != 0) return true;
  }
  return false;
}

Result<double> find_i915_clock_hz(const Host& host, const PciFunction& function, const I915Pmu& pmu,
                                  const I915Engine& engine) {
  auto asked = open_render_node(host, function).and_then(ask_i915_clock_hz);
  if (asked || asked.error().cause == Cause::exhausted) return asked;

  // The whole device is entitled to all the time. Its count can stand still until its first work.
  auto gauge = pmu.open(I915Sample::entitled_ticks, {&engine, 1}).and_then(RateGauge::start);
  if (!gauge) return fail(gauge.error());
  const auto moves = gauge->sees_movement();
  if (!moves) return fail(moves.error());
  constexpr int most_windows = 5;
  for (int window = 0; *moves && window < most_windows; ++window) {
    const auto rate = gauge->measure(least_rate_window).map(sum_of);
    if (!rate) return fail(rate.error());
    if (const auto hz = gt_rate_near(*rate)) return *hz;
  }
  asked.error().reason = "the rate of i915's ticks is unknown: " + asked.error().reason;
  return asked;
}

}  // namespace zes::sysfs
