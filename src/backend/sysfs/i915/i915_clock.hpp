#pragma once

#include "backend/sysfs/i915/i915_pmu.hpp"

namespace zes::sysfs {

// How many ticks make a second. It asks the render node, and where that is out of reach it watches
// the counters of `engine`, for 30 ms at most.
Result<double> find_i915_clock_hz(const Host& host, const PciFunction& function, const I915Pmu& pmu,
                                  const I915Engine& engine);

}  // namespace zes::sysfs
