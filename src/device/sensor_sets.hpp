#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "device/energy_tally.hpp"
#include "engine/binding.hpp"

namespace zes {

// What a sensor handle stands for.
template <typename Raw>
class DeviceSensor {
 public:
  DeviceSensor(Binding& binding, Raw raw) : binding_{&binding}, raw_{std::move(raw)} {}

  const auto& facts() const { return raw_.facts; }
  const CardInfo& card() const { return binding_->card().info(); }
  bool on_subdevice() const { return raw_.tile && card().tiles > 1; }
  std::uint32_t tile() const { return raw_.tile.value_or(0); }

  auto read() const {
    return read_then([](auto value, const Card& /*card*/) { return value; });
  }

 protected:
  const Raw& raw() const { return raw_; }

  // Calls `use(result, card)` before the card's turn ends.
  template <typename Use>
  auto read_then(Use use) const {
    return binding_->take_turn().and_then([&](Binding::Turn&& turn) {
      return use(raw_.read(), *turn.card).map_error([&](Error&& error) {
        return binding_->unless_lost(turn, std::move(error));
      });
    });
  }

 private:
  Binding* binding_;
  Raw raw_;
};

class EnergyMeter : public DeviceSensor<EnergySensor> {
 public:
  using DeviceSensor::DeviceSensor;

  Result<Energy> read();

 private:
  EnergyTally tally_{raw().limits};
};

// A card's sensors. Each kind is found on first use, and again after a failure.
class SensorSets {
 public:
  explicit SensorSets(Binding& binding) : binding_{binding} {}

  Result<std::span<DeviceSensor<ClockSensor>>> clocks();
  Result<std::span<DeviceSensor<MemorySensor>>> memories();
  Result<std::span<EnergyMeter>> energy_meters();
  Result<std::span<DeviceSensor<TemperatureSensor>>> thermometers();

 private:
  // Filled once, by whoever has the card's turn. From then on it is listed without one.
  template <typename Handle>
  struct Kind {
    std::vector<Handle> handles;
    std::atomic<bool> filled{false};
  };

  template <typename Handle, typename Find>
  Result<std::span<Handle>> found(Kind<Handle>& kind, Find find);

  Binding& binding_;
  Kind<DeviceSensor<ClockSensor>> clocks_;
  Kind<DeviceSensor<MemorySensor>> memories_;
  Kind<EnergyMeter> energy_meters_;
  Kind<DeviceSensor<TemperatureSensor>> thermometers_;
};

}  // namespace zes
