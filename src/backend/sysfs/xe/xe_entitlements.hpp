#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backend/sysfs/xe/xe_counters.hpp"

namespace zes::sysfs {

// A card's total ticks. Each read of one adds to it (see `least_rate_window`), for all programs, so
// they are read at most ten times a second. In between they go on at their last rate, which only
// a change of the quanta alters.
class XeEntitlements {
 public:
  explicit XeEntitlements(XeCounters totals) : totals_{std::move(totals)} {}

  // As XeCounters::read. No count falls.
  Result<> read(RawCounters& out);

 private:
  Result<> read_kernel();

  XeCounters totals_;
  RawCounters last_;  // that the kernel gave
  Time due_ = Time::min();
  std::vector<double> ticks_per_second_;  // of each counter, up to `last_`
  std::vector<std::uint64_t> given_;
};

}  // namespace zes::sysfs
