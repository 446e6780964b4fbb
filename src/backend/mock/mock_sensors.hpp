#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>

#include "support/card.hpp"
#include "support/clock.hpp"
#include "support/sensors.hpp"
#include "support/toml_file.hpp"

// The sensors of a scenario's device, whose values follow from its usage alone.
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
  PowerLimits limits;
  std::optional<Level> clock_range_mhz;
  PciLink link;  // 0: as fast as the card can
  std::optional<std::uint64_t> bar_bytes;
  PerPlainKind<std::array<std::optional<Level>, site_words.size()>> plain;  // by site
};

// Reads [device.sensors], which may be absent.
SensorSpec read_sensors(const TomlValue& table);

// How busy some engines are, as their mean.
struct Usage {
  double load = 0;          // now, from 0 to 1
  long double busy_ns = 0;  // since the scenario began
  Clock::duration elapsed{};
  bool wedged = false;
};

// Gives the usage of a tile or of the whole card, or why sensors cannot be read now.
using UsageProbe = std::function<Result<Usage>(std::optional<std::uint32_t> tile)>;

struct DeviceSpec;

// `device` must outlive them.
Sensors make_sensors(const DeviceSpec& device, UsageProbe probe);

}  // namespace zes::mock
