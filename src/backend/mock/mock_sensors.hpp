#pragma once

#include <functional>

#include "backend/mock/scenario.hpp"

namespace zes::mock {

// How busy some engines are, as their mean.
struct Usage {
  double load = 0;          // now, from 0 to 1
  long double busy_ns = 0;  // since the scenario began
  Duration elapsed{};
};

// The sensors of a scenario's device, whose values follow from its usage alone.
class MockSensors final : public Sensors {
 public:
  // Gives the usage of a tile or of the whole card, or why sensors cannot be read now.
  using Probe = std::function<Result<Usage>(std::optional<std::uint32_t> tile)>;

  MockSensors(const DeviceSpec& device, Probe probe)
      : card_{device.info}, spec_{device.sensors}, probe_{std::move(probe)} {}

  Result<std::vector<ClockSensor>> clocks() override;
  Result<std::vector<MemorySensor>> memories() override;
  Result<std::vector<EnergySensor>> energy_meters() override;
  Result<std::vector<TemperatureSensor>> thermometers() override;

 private:
  // A sensor's `read`, which gives `value(usage)`.
  template <typename Value>
  auto reader(std::optional<std::uint32_t> tile, Value value) const {
    return [this, tile, value] { return probe_(tile).map(value); };
  }

  const CardInfo& card_;
  const SensorSpec& spec_;
  Probe probe_;
};

}  // namespace zes::mock
