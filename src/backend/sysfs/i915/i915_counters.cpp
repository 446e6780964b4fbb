#include "backend/sysfs/i915/i915_counters.hpp"

#include <thread>

namespace zes::sysfs {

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

}  // namespace zes::sysfs
