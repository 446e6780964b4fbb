#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace zes::top::screen {

inline constexpr double slowest_replay = 0.125;
inline constexpr double fastest_replay = 1024;

struct Seek {
  enum Unit : std::uint8_t { intervals, tenths, to_tenth };  // tenths of the recording

  Unit unit = intervals;
  int count = 0;
};

// Where a replay stands, and what the keys want of it.
struct Replay {
  std::chrono::milliseconds position{};
  std::chrono::milliseconds length{};
  double speed = 1;
  bool ended = false;
  std::optional<Seek> seek;  // for the player to carry out

  // Whether `key` was one of its own.
  bool press(int key);
};

}  // namespace zes::top::screen
