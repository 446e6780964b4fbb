#include "device/sensor_sets.hpp"

namespace zes {

Result<Energy> EnergyMeter::read() {
  return read_then([&](Result<std::uint64_t> raw_microjoules, const Card& card) -> Result<Energy> {
    if (!raw_microjoules) {
      // A suspend can reset the register, which the kernel then takes for a wrap, and an unbind
      // takes the file away.
      const auto cause = raw_microjoules.error().cause;
      if (cause == Cause::unavailable || cause == Cause::unsupported) tally_.restart();
      return fail(std::move(raw_microjoules.error()));
    }
    if (raw().timestamp_us) return Energy{*raw_microjoules, raw().timestamp_us()};
    return tally_.post(*raw_microjoules, to_us(card.now()));
  });
}

template <typename Handle, typename Find>
Result<std::span<Handle>> SensorSets::found(Kind<Handle>& kind, Find find) {
  auto& handles = kind.handles;
  if (kind.filled) {
    return binding_.enabled_vfs().map([&](std::uint32_t /*vfs*/) { return std::span{handles}; });
  }

  auto turn = binding_.take_turn();
  if (!turn) return fail(std::move(turn.error()));
  if (kind.filled) return handles;

  auto* sensors = turn->card->sensors();
  if (sensors == nullptr) return fail(Cause::unsupported, "this backend has no sensors");
  auto raw = (sensors->*find)();
  if (!raw) return fail(binding_.unless_lost(*turn, std::move(raw.error())));
  for (auto& sensor : *raw) handles.emplace_back(binding_, std::move(sensor));
  kind.filled = true;
  return handles;
}

Result<std::span<DeviceSensor<ClockSensor>>> SensorSets::clocks() {
  return found(clocks_, &Sensors::clocks);
}

Result<std::span<DeviceSensor<MemorySensor>>> SensorSets::memories() {
  return found(memories_, &Sensors::memories);
}

Result<std::span<EnergyMeter>> SensorSets::energy_meters() {
  return found(energy_meters_, &Sensors::energy_meters);
}

Result<std::span<DeviceSensor<TemperatureSensor>>> SensorSets::thermometers() {
  return found(thermometers_, &Sensors::thermometers);
}

}  // namespace zes
