#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backend/sysfs/i915/i915_pmu.hpp"

namespace zes::sysfs {

// The busy counters of every engine: for each function if the firmware counts them, and otherwise
// for the whole device.
//
// Under firmware that does not, VFs' counters open all the same and read 0 for good, as an idle
// VF's would (gt/uc/intel_guc_submission.c). So they are believed only once one has moved. An idle
// VF's entitlement moves too, which makes that a matter of microseconds.
class I915Counters {
 public:
  // With `vfs` at 0, the whole device.
  static Result<I915Counters> open(const I915Pmu& pmu, I915Sample sample,
                                   std::span<const I915Engine> engines, std::uint32_t vfs);

  // Looks again, as long as the answer is no.
  Result<bool> counts_vfs();

  // Fills `functions` and `ticks`.
  Result<> read(RawCounters& out);

 private:
  explicit I915Counters(std::uint32_t vfs) : vfs_{vfs} {}

  Result<bool> has_moved(const PerfCounters& counters, std::size_t first_vf);

  std::uint32_t vfs_;
  std::optional<PerfCounters> functions_;
  // These two are closed once VFs are known to be counted.
  std::optional<PerfCounters> device_;
  std::optional<PerfCounters> vf_entitlements_;  // on one engine
  std::vector<std::uint64_t> scratch_;
};

// How many ticks make a second. It asks the render node, and where that is out of reach it watches
// the counters of `engine`, for 30 ms at most.
Result<double> find_i915_clock_hz(const Host& host, const PciFunction& function, const I915Pmu& pmu,
                                  const I915Engine& engine);

}  // namespace zes::sysfs
