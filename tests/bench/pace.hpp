#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <thread>
#include <vector>

namespace zes::bench {

using Clock = std::chrono::steady_clock;

// Longer than the millisecond for which the library may answer from its last read (N7).
inline void pause_between_sweeps() { std::this_thread::sleep_for(std::chrono::milliseconds{2}); }

inline double microseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

// Runs `sweep` and then `check` `count` times, each after a pause, and times the sweeps alone.
template <typename Sweep, typename Check>
double median_sweep_us(std::size_t count, Sweep sweep, Check check) {
  std::vector<double> times_us(count);
  for (auto& time_us : times_us) {
    pause_between_sweeps();
    const auto start = Clock::now();
    sweep();
    time_us = microseconds_since(start);
    check();
  }
  std::ranges::sort(times_us);
  return count == 0 ? 0 : times_us[count / 2];
}

}  // namespace zes::bench
