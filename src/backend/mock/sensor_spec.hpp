#pragma once

#include <optional>

#include "support/sensors.hpp"

namespace zes::mock {

// A value that follows the load in a straight line. Both ends are equal for a steady one.
struct Level {
  double idle = 0;
  double full = 0;

  // `load` is from 0 to 1.
  double at(double load) const { return idle + (full - idle) * load; }
};

// A sensor that is left out is missing. All but `power_w` are for each tile.
struct SensorSpec {
  std::optional<Level> clock_mhz;
  std::optional<Level> media_clock_mhz;
  Throttle throttle;
  double throttle_load = 0;  // from this load on, the clocks are held
  std::optional<std::uint64_t> memory_bytes;
  std::optional<Level> memory_used_mib;
  std::optional<Level> power_w;
  std::optional<Level> temperature_c;
  std::optional<Level> memory_temperature_c;
};

}  // namespace zes::mock
