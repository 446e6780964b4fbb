#pragma once

#include <chrono>
#include <cstdint>

namespace zes {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;

inline std::uint64_t to_us(Clock::duration duration) {
  return std::chrono::floor<std::chrono::microseconds>(duration).count();
}

inline std::uint64_t to_us(Time time) { return to_us(time.time_since_epoch()); }

}  // namespace zes
