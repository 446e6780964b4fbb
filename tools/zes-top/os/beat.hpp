#pragma once

#include <algorithm>
#include <cstdint>

#include "support/clock.hpp"

namespace zes::top {

// When samples are due.
struct Beat {
  Clock::duration interval{};                 // 0: as fast as they come
  Clock::duration first_interval = interval;  // at most `interval`
  Time start = Clock::now();                  // of the current interval
  bool is_first = true;

  Time due() const { return start + (is_first ? std::min(first_interval, interval) : interval); }

  // A little lateness is made up for, so that nothing drifts. After a stall the beat starts afresh,
  // so that no sample is cut short.
  void advance(Time taken) {
    start = taken - due() <= interval / 4 ? due() : taken;
    is_first = false;
  }
};

// The speeds of a replay, as factors.
inline constexpr double slowest_replay = 0.125;
inline constexpr double fastest_replay = 1024;

// How the wait for a sample ended.
enum class Wake : std::uint8_t {
  due,
  early,  // a sample is wanted now, and the beat goes on as it was
  stop,
};

}  // namespace zes::top
