#include "backend/mock/sensor_file.hpp"

#include <array>

#include <fmt/core.h>

#include "backend/mock/file_values.hpp"

namespace zes::mock {
namespace {

constexpr double most_mhz = 10'000;
constexpr double most_watts = 2000;
constexpr double least_celsius = -100;
constexpr double most_celsius = 200;

// A number, or [idle, full].
std::optional<Level> read_level(const TomlValue& value, double least, double most) {
  if (!value) return std::nullopt;
  const auto ends = value.is_array() ? value.array() : std::vector{value, value};
  if (ends.size() != 2) {
    value.reject(fmt::format("{} takes a number, or two: [idle, full]", in_quotes(value.key())));
    return std::nullopt;
  }
  const Level level{ends[0].number(least, most).value_or(0),
                    ends[1].number(least, most).value_or(0)};
  if (level.full < level.idle) {
    value.reject(fmt::format("{} is [idle, full], so it may not fall", in_quotes(value.key())));
  }
  return level;
}

Throttle read_throttle(const TomlValue& list) {
  constexpr std::array<std::string_view, 4> names{"sustained-power", "burst-power", "current",
                                                  "thermal"};
  constexpr std::array flags{&Throttle::sustained_power, &Throttle::burst_power, &Throttle::current,
                             &Throttle::thermal};
  Throttle throttle;
  for (const auto& item : list.array()) {
    if (const auto reason = item.choice(names)) throttle.*flags.at(*reason) = true;
  }
  return throttle;
}

void check_needs(const TomlValue& value, const TomlValue& needed) {
  if (!value || needed) return;
  value.reject(fmt::format("{} needs {}", in_quotes(value.key()), in_quotes(needed.key())));
}

}  // namespace

SensorSpec read_sensors(const TomlValue& table) {
  table.allow_keys({"clock_mhz", "media_clock_mhz", "throttle", "throttle_percent", "memory_mib",
                    "memory_used_mib", "power_w", "temperature_c", "memory_temperature_c"});
  check_needs(table["throttle"], table["clock_mhz"]);
  check_needs(table["throttle_percent"], table["throttle"]);
  check_needs(table["memory_used_mib"], table["memory_mib"]);
  const auto memory_bytes = read_mib(table["memory_mib"]);
  const auto memory_mib = static_cast<double>(memory_bytes.value_or(0) >> 20);
  return {.clock_mhz = read_level(table["clock_mhz"], 0, most_mhz),
          .media_clock_mhz = read_level(table["media_clock_mhz"], 0, most_mhz),
          .throttle = read_throttle(table["throttle"]),
          .throttle_load = table["throttle_percent"].number(0, 100).value_or(0) / 100,
          .memory_bytes = memory_bytes,
          .memory_used_mib = read_level(table["memory_used_mib"], 0, memory_mib),
          .power_w = read_level(table["power_w"], 0, most_watts),
          .temperature_c = read_level(table["temperature_c"], least_celsius, most_celsius),
          .memory_temperature_c =
              read_level(table["memory_temperature_c"], least_celsius, most_celsius)};
}

}  // namespace zes::mock
