#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "backend/sysfs/perf/perf_counters.hpp"

namespace zes::sysfs {

// Bounds in ticks a second, which hold however long the thread was kept from running.
struct Rate {
  double least = 0;
  double most = 0;

  Rate operator+(const Rate& other) const { return {least + other.least, most + other.most}; }
};

// Measures how fast counters run, for questions that are asked once.
class RateGauge {
 public:
  explicit RateGauge(PerfCounters counters) : counters_{std::move(counters)} {}

  // A rate for each counter. The first call watches them for 20 µs, and each further one for four
  // times as long as the last, which narrows the bounds.
  Result<std::vector<Rate>> measure();

 private:
  PerfCounters counters_;
  Clock::duration window_ = std::chrono::microseconds{20};
};

}  // namespace zes::sysfs
