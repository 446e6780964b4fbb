#pragma once

#include <array>
#include <cstdint>

namespace zes::sysfs {

// A GT's clock is one of four crystals, divided by 1, 2, 4 or 8 (xe_gt_clock.c, and i915's
// intel_gt_clock_utils.c). The closest two rates are 4% apart.
inline constexpr std::array<std::uint32_t, 13> gt_rates_hz{
    24'000'000, 12'000'000, 6'000'000, 3'000'000,             //
    25'000'000, 12'500'000, 6'250'000, 3'125'000,             //
    38'400'000, 19'200'000, 9'600'000, 4'800'000, 2'400'000,  // 19.2 MHz is a crystal too
};

}  // namespace zes::sysfs
