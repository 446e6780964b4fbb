#include "backend/sysfs/i915/i915_clock.hpp"

#include <drm/i915_drm.h>
#include <unistd.h>

#include <cerrno>

#include "backend/sysfs/perf/gt_rates.hpp"
#include "backend/sysfs/perf/rate_gauge.hpp"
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

// Bounds that are tighter than the gaps between the known rates admit only one.
std::optional<double> i915_clock_within(const Rate& rate) {
  constexpr double tightest_needed = 1.02;
  constexpr double drift = 1.002;  // of the system's clock against the card's
  if (rate.most > rate.least * tightest_needed) return std::nullopt;
  for (const double hz : gt_rates_hz) {
    if (rate.least <= hz * drift && hz <= rate.most * drift) return hz;
  }
  return std::nullopt;
}

}  // namespace

Result<double> find_i915_clock_hz(const Host& host, const PciFunction& function, const I915Pmu& pmu,
                                  const I915Engine& engine) {
  auto asked = open_render_node(host, function).and_then(ask_i915_clock_hz);
  if (asked || asked.error().cause == Cause::exhausted) return asked;

  // The whole device is entitled to all the time. Its count can stand still until its first work.
  auto counters = pmu.open(I915Sample::entitled_ticks, {&engine, 1});
  if (!counters) return fail(counters.error());
  RateGauge gauge{std::move(*counters)};
  constexpr int most_tries = 6;
  for (int i = 0; i < most_tries; ++i) {
    const auto rates = gauge.measure();
    if (!rates) return fail(rates.error());
    if (const auto hz = i915_clock_within(rates->front())) return *hz;
    if (rates->front().most == 0) break;
  }
  asked.error().reason = "the rate of i915's ticks is unknown: " + asked.error().reason;
  return asked;
}

}  // namespace zes::sysfs
