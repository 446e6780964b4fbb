#pragma once

#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "backend/sysfs/perf/perf_counters.hpp"

namespace zes::sysfs {

// xe adds up to 33 µs to a total counter at each read of it, since it takes a remainder in
// 1/32768 ns for nanoseconds. Over this long that is under 0.2%. A shorter look only gives an upper
// bound, and tells whether a counter moves.
inline constexpr std::chrono::milliseconds least_rate_window{20};

// Bounds in ticks a second, which hold however long the thread was kept from running.
struct Rate {
  double least = 0;
  double most = 0;

  bool moves() const { return most > 0; }
  bool overlaps(const Rate& other) const { return least <= other.most && other.least <= most; }
  // Closer than the gaps between the rates that a GT can have.
  bool is_sharp() const { return most <= least * 1.01; }
};

Rate sum_of(std::span<const Rate> rates);

// Measures how fast counters run.
class RateGauge {
 public:
  // Begins the first window.
  static Result<RateGauge> start(PerfCounters counters);

  // A rate for each counter. It waits until the window is that long, and begins the next one.
  Result<std::vector<Rate>> measure(Clock::duration window);

  // Whether any counter moves within 2 ms, in which the smallest entitlement gets a tick. It
  // returns as soon as one does.
  Result<bool> sees_movement();

 private:
  struct Reading {
    Time before;
    std::vector<std::uint64_t> ticks;
    Time after;
  };

  explicit RateGauge(PerfCounters counters) : counters_{std::move(counters)} {}

  Result<Reading> read() const;

  PerfCounters counters_;
  Reading last_;
};

}  // namespace zes::sysfs
