#include "backend/mock/mock_sensors.hpp"

#include <cmath>

namespace zes::mock {
namespace {

ClockState clock_state(const SensorSpec& spec, Level mhz, double load) {
  const bool held = spec.throttle != Throttle{} && load >= spec.throttle_load;
  return {.actual_mhz = std::round(mhz.at(held ? spec.throttle_load : load)),
          .requested_mhz = std::round(mhz.at(load)),
          .efficient_mhz = mhz.idle,
          .throttle = held ? spec.throttle : Throttle{}};
}

// Power is linear in the load, so its integral is linear in busy time.
std::uint64_t microjoules(Level watts, const Usage& usage) {
  const auto idle_ns = static_cast<long double>(usage.elapsed.count()) - usage.busy_ns;
  return std::llround((watts.idle * idle_ns + watts.full * usage.busy_ns) / 1000);
}

}  // namespace

Result<std::vector<ClockSensor>> MockSensors::clocks() {
  std::vector<ClockSensor> found;
  for (std::uint32_t tile = 0; tile < card_.tiles; ++tile) {
    for (const bool media : {false, true}) {
      const auto& level = media ? spec_.media_clock_mhz : spec_.clock_mhz;
      if (!level) continue;
      const auto state = [this, mhz = *level](const Usage& usage) {
        return clock_state(spec_, mhz, usage.load);
      };
      found.push_back({tile, {media, level->idle, level->full}, reader(tile, state)});
    }
  }
  if (found.empty()) return left_out("clock_mhz");
  return found;
}

Result<std::vector<MemorySensor>> MockSensors::memories() {
  if (!spec_.memory_bytes) return left_out("memory_mib");
  const auto used_bytes = [mib =
                               spec_.memory_used_mib](const Usage& usage) -> Result<std::uint64_t> {
    if (!mib) return left_out("memory_used_mib");
    return static_cast<std::uint64_t>(std::llround(mib->at(usage.load))) << 20;
  };
  std::vector<MemorySensor> found;
  found.reserve(card_.tiles);
  for (std::uint32_t tile = 0; tile < card_.tiles; ++tile) {
    found.push_back({tile,
                     {.on_device = !card_.integrated, .size_bytes = *spec_.memory_bytes},
                     [this, tile, used_bytes] { return probe_(tile).and_then(used_bytes); }});
  }
  return found;
}

Result<std::vector<EnergySensor>> MockSensors::energy_meters() {
  if (!spec_.power_w) return left_out("power_w");
  const auto energy = [watts = *spec_.power_w](const Usage& usage) {
    return microjoules(watts, usage);
  };
  const auto scope = card_.integrated ? EnergyScope::package : EnergyScope::card;
  return std::vector<EnergySensor>{{std::nullopt, scope, reader(std::nullopt, energy)}};
}

Result<std::vector<TemperatureSensor>> MockSensors::thermometers() {
  std::vector<TemperatureSensor> found;
  for (std::uint32_t tile = 0; tile < card_.tiles; ++tile) {
    for (const auto site : {TemperatureSite::gpu, TemperatureSite::memory}) {
      const auto& level =
          site == TemperatureSite::gpu ? spec_.temperature_c : spec_.memory_temperature_c;
      if (!level) continue;
      const auto celsius = [range = *level](const Usage& usage) { return range.at(usage.load); };
      found.push_back({tile, site, reader(tile, celsius)});
    }
  }
  if (found.empty()) return left_out("temperature_c");
  return found;
}

}  // namespace zes::mock
