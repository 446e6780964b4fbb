#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "backend/mock/mock_clock.hpp"

namespace zes::mock {

// A sine starts at the bottom, and a square at the top.
enum class Wave : std::uint8_t { steady, sine, square };

inline constexpr std::array<std::string_view, 3> wave_names{"steady", "sine", "square"};

// How busy one function keeps one engine, as a function of time.
struct Load {
  double percent = 0;  // the top of a wave
  Wave wave = Wave::steady;
  double low_percent = 0;
  Duration period{1};
  double duty_percent = 50;  // the part of a square's period that is at the top
  Duration origin{};         // when a period began; no later than any time that is asked about

  double percent_at(Duration at) const;

  // The integral in closed form, so a long interval costs and errs no more than a short one.
  long double busy_ns(Duration from, Duration to) const;
};

}  // namespace zes::mock
