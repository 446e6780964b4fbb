#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "support/error.hpp"

// A card's read-only sensors, as a backend describes them.
namespace zes {

// No card that is awake draws less than the one, and no card more than the other.
inline constexpr double least_watts = 0.1;
inline constexpr double most_card_watts = 950;

// What a card can draw, bursts included.
struct PowerLimits {
  double likely_watts = 0;  // more is believed only if it lasts
  double most_watts = most_card_watts;
};

template <typename Facts, typename Value>
struct Sensor {
  std::optional<std::uint32_t> tile;  // none: the whole card
  Facts facts;
  // Called in turn with the card's other calls. It keeps working after a rebind.
  std::function<Result<Value>()> read;
  // Only for a count of energy that is already sound: the timestamp of what `read` just gave.
  std::function<std::uint64_t()> timestamp_us;
  // Only for a count of energy from hardware, which can stall and jump. Called right after `read`.
  std::function<PowerLimits()> limits;
};

struct ClockFacts {
  bool media = false;  // the video engines' own clock
  std::optional<double> min_mhz;
  std::optional<double> max_mhz;
};

// Why a clock is held down.
struct Throttle {
  bool sustained_power = false;
  bool burst_power = false;
  bool current = false;
  bool thermal = false;

  bool operator==(const Throttle&) const = default;
};

struct ClockState {
  std::optional<double> actual_mhz;  // 0 while the engines are powered down
  std::optional<double> requested_mhz;
  std::optional<double> efficient_mhz;
  Throttle throttle;
};

struct MemoryFacts {
  bool on_device = true;  // false: the system memory that an integrated GPU uses
  std::uint64_t size_bytes = 0;
};

enum class EnergyScope : std::uint8_t { card, package, tile };  // from wide to narrow

inline constexpr auto scope_words = std::to_array<std::string_view>({"card", "package", "tile"});

constexpr std::string_view scope_name(EnergyScope scope) {
  return scope_words.at(static_cast<std::size_t>(scope));
}

enum class TemperatureSite : std::uint8_t { gpu, memory };

using ClockSensor = Sensor<ClockFacts, ClockState>;
// Bytes in use. Where the kernel hides them, that is an error and not 0.
using MemorySensor = Sensor<MemoryFacts, std::uint64_t>;
// A raw count of microjoules, which may be reset.
using EnergySensor = Sensor<EnergyScope, std::uint64_t>;
// Degrees Celsius.
using TemperatureSensor = Sensor<TemperatureSite, double>;

// Finds the sensors of each kind. A card that has none is `unsupported`, with the reason. After a
// success the kind is not asked for again.
class Sensors {
 public:
  virtual ~Sensors() = default;

  virtual Result<std::vector<ClockSensor>> clocks() = 0;
  virtual Result<std::vector<MemorySensor>> memories() = 0;
  virtual Result<std::vector<EnergySensor>> energy_meters() = 0;
  virtual Result<std::vector<TemperatureSensor>> thermometers() = 0;
};

}  // namespace zes
