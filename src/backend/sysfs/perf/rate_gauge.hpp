#pragma once

#include <array>
#include <cstdint>
#include <optional>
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

// A GT's clock is one of four crystals, divided by 1, 2, 4 or 8 (xe_gt_clock.c, and i915's
// intel_gt_clock_utils.c). The closest two rates are 4% apart.
inline constexpr std::array<std::uint32_t, 13> gt_rates_hz{
    24'000'000, 12'000'000, 6'000'000, 3'000'000,             //
    25'000'000, 12'500'000, 6'250'000, 3'125'000,             //
    38'400'000, 19'200'000, 9'600'000, 4'800'000, 2'400'000,  // 19.2 MHz is a crystal too
};

inline constexpr std::uint32_t fastest_gt_rate_hz = 38'400'000;
inline constexpr double gt_rate_tolerance = 0.02;

inline bool is_near(Rate rate, double hz) {
  return rate.least > hz * (1 - gt_rate_tolerance) && rate.most < hz * (1 + gt_rate_tolerance);
}

inline std::optional<std::uint32_t> gt_rate_near(Rate rate) {
  for (const auto hz : gt_rates_hz) {
    if (is_near(rate, hz)) return hz;
  }
  return std::nullopt;
}

}  // namespace zes::sysfs
