#include "backend/sysfs/i915/i915_clock.hpp"

#include <drm/i915_drm.h>
#include <unistd.h>

#include <cerrno>

#include "backend/sysfs/perf/gt_rates.hpp"
#include "backend/sysfs/render_node.hpp"

namespace zes::sysfs {
namespace {

Result<double> ask_i915_clock_hz(const RenderNode& node) {
  int hz = 0;
  drm_i915_getparam request{.param = I915_PARAM_CS_TIMESTAMP_FREQUENCY, .value = &hz};
  if (TEMP_FAILURE_RETRY(node.syscalls.ioctl(node.fd.get(), DRM_IOCTL_I915_GETPARAM, &request)) !=
      0) {
    const int code = errno;
    return fail(error_from_errno(code, "cannot query " + node.path));
  }
  if (hz <= 0) return malformed(node);
  return hz;
}

}  // namespace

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
