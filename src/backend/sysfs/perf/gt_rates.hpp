#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "backend/sysfs/perf/rate_gauge.hpp"

namespace zes::sysfs {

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
