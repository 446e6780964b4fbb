#include "zes-top/source/sensor_reader.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "support/sensors.hpp"

namespace zes::top {
namespace {

// Sysman gives a negative frequency for one that is unknown.
std::optional<double> known_mhz(double mhz) { return mhz < 0 ? std::nullopt : std::optional{mhz}; }

std::vector<std::string> throttle_names(zes_freq_throttle_reason_flags_t flags) {
  constexpr std::array names{std::pair{ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP, "power"},
                             std::pair{ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP, "burst-power"},
                             std::pair{ZES_FREQ_THROTTLE_REASON_FLAG_CURRENT_LIMIT, "current"},
                             std::pair{ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT, "thermal"}};
  std::vector<std::string> found;
  for (const auto& [flag, name] : names) {
    if ((flags & flag) != 0) found.emplace_back(name);
  }
  return found;
}

ze_result_t read_fixed(const zes_dditable_t& api, zes_freq_handle_t handle, ClockSample& out) {
  zes_freq_properties_t facts{.stype = ZES_STRUCTURE_TYPE_FREQ_PROPERTIES};
  const auto result = api.Frequency.pfnGetProperties(handle, &facts);
  out = {.tile = facts.subdeviceId,
         .media = facts.type == ZES_FREQ_DOMAIN_MEDIA,
         .max_mhz = known_mhz(facts.max),
         .min_mhz = known_mhz(facts.min),
         .on_tile = facts.onSubdevice != 0};
  return result;
}

ze_result_t read_fixed(const zes_dditable_t& api, zes_mem_handle_t handle, MemorySample& out) {
  zes_mem_properties_t facts{.stype = ZES_STRUCTURE_TYPE_MEM_PROPERTIES};
  const auto result = api.Memory.pfnGetProperties(handle, &facts);
  out = {.tile = facts.subdeviceId,
         .on_device = facts.location == ZES_MEM_LOC_DEVICE,
         .size_bytes = facts.physicalSize,
         .on_tile = facts.onSubdevice != 0};
  return result;
}

ze_result_t read_fixed(const zes_dditable_t& api, zes_pwr_handle_t handle, PowerSample& out) {
  zes_power_ext_properties_t more{.stype = ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES};
  zes_power_properties_t facts{.stype = ZES_STRUCTURE_TYPE_POWER_PROPERTIES, .pNext = &more};
  const auto result = api.Power.pfnGetProperties(handle, &facts);
  out = {.domain = "tile", .tile = facts.subdeviceId, .on_tile = facts.onSubdevice != 0};
  if (more.domain == ZES_POWER_DOMAIN_CARD) out.domain = "card";
  if (more.domain == ZES_POWER_DOMAIN_PACKAGE) out.domain = "package";
  return result;
}

ze_result_t read_fixed(const zes_dditable_t& api, zes_temp_handle_t handle,
                       TemperatureSample& out) {
  zes_temp_properties_t facts{.stype = ZES_STRUCTURE_TYPE_TEMP_PROPERTIES};
  const auto result = api.Temperature.pfnGetProperties(handle, &facts);
  out = {.site = facts.type == ZES_TEMP_SENSORS_MEMORY ? "memory" : "gpu",
         .tile = facts.subdeviceId,
         .on_tile = facts.onSubdevice != 0};
  return result;
}

// Gives UNSUPPORTED_FEATURE if the device has none.
template <typename Handle, typename Value, typename List>
ze_result_t find_sensors(const DeviceLink& link, SensorReader::Kind<Handle, Value>& kind,
                         List list) {
  if (!kind.sensors.empty()) return ZE_RESULT_SUCCESS;
  const auto now = std::chrono::steady_clock::now();
  if (now < kind.absent_until) return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;

  std::vector<Handle> handles;
  auto result = enumerate(
      handles, [&](std::uint32_t* count, Handle* out) { return list(link.handle(), count, out); });
  if (result == ZE_RESULT_SUCCESS && handles.empty()) {
    kind.absent_until = now + refresh_period;
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  }
  for (std::uint32_t index = 0; index < handles.size() && result == ZE_RESULT_SUCCESS; ++index) {
    kind.sensors.push_back({handles[index], index, {}});
    result = read_fixed(link.api(), handles[index], kind.sensors.back().fixed);
  }
  if (result != ZE_RESULT_SUCCESS) kind.sensors.clear();
  return result;
}

// `measure` completes the sample of one sensor.
template <typename Handle, typename Value, typename List, typename Measure>
Result<std::vector<Value>> read_sensors(DeviceLink& link, SensorReader::Kind<Handle, Value>& kind,
                                        zes_shim_topic_t topic, List list, Measure measure) {
  const auto result = find_sensors(link, kind, list);
  if (result != ZE_RESULT_SUCCESS) return link.failure(result, topic);
  std::vector<Value> values;
  for (const auto& sensor : kind.sensors) {
    measure(link, sensor.handle, sensor.index, values.emplace_back(sensor.fixed));
  }
  return values;
}

void measure_clock(DeviceLink& link, zes_freq_handle_t handle, std::uint32_t index,
                   ClockSample& out) {
  zes_freq_state_t state{.stype = ZES_STRUCTURE_TYPE_FREQ_STATE};
  const auto result = link.api().Frequency.pfnGetState(handle, &state);
  if (result != ZE_RESULT_SUCCESS) {
    out.actual_mhz = link.failure(result, ZES_SHIM_TOPIC_FREQUENCY, index);
    return;
  }
  out.actual_mhz = state.actual;
  if (state.actual < 0)
    out.actual_mhz = fail(Cause::unsupported, "the kernel tells no actual clock");
  out.requested_mhz = known_mhz(state.request);
  out.efficient_mhz = known_mhz(state.efficient);
  out.throttle = throttle_names(state.throttleReasons);
}

void measure_memory(DeviceLink& link, zes_mem_handle_t handle, std::uint32_t index,
                    MemorySample& out) {
  zes_mem_state_t state{.stype = ZES_STRUCTURE_TYPE_MEM_STATE};
  const auto result = link.api().Memory.pfnGetState(handle, &state);
  out.used_bytes = state.size - state.free;
  if (result != ZE_RESULT_SUCCESS) {
    out.used_bytes = link.failure(result, ZES_SHIM_TOPIC_MEMORY, index);
  }
}

void measure_temperature(DeviceLink& link, zes_temp_handle_t handle, std::uint32_t index,
                         TemperatureSample& out) {
  const auto result = link.api().Temperature.pfnGetState(handle, &*out.celsius);
  if (result != ZE_RESULT_SUCCESS) {
    out.celsius = link.failure(result, ZES_SHIM_TOPIC_TEMPERATURE, index);
  }
}

Result<zes_power_energy_counter_t> read_energy(DeviceLink& link, zes_pwr_handle_t handle,
                                               std::uint32_t index) {
  zes_power_energy_counter_t counter{};
  const auto result = link.api().Power.pfnGetEnergyCounter(handle, &counter);
  if (result != ZE_RESULT_SUCCESS) return link.failure(result, ZES_SHIM_TOPIC_ENERGY, index);
  return counter;
}

Result<double> watts_between(const SensorReading* before, const SensorReading& after,
                             std::size_t meter) {
  constexpr auto unsound_meter = "the energy meter stood still, jumped or started again";
  const auto& end = after.energies[meter];
  if (!end) return fail(end.error());
  if (before == nullptr || meter >= before->energies.size() || !before->energies[meter]) {
    return fail(Cause::unavailable, "the energy meter became readable during the interval");
  }
  const auto& start = *before->energies[meter];
  if (end->timestamp <= start.timestamp || end->energy < start.energy) {
    return fail(Cause::unavailable, unsound_meter);
  }
  const double watts = static_cast<double>(end->energy - start.energy) /
                       static_cast<double>(end->timestamp - start.timestamp);  // µJ per µs
  // The driver lets no such step through, but an older recording may hold one.
  if (!after.simulated && (watts < least_watts || watts > most_card_watts)) {
    return fail(Cause::unavailable, unsound_meter);
  }
  return elapsed_between(start.timestamp, end->timestamp).map([&](double /*us*/) { return watts; });
}

}  // namespace

SensorSamples sensors_between(const SensorReading* before, const SensorReading& after) {
  SensorSamples samples = after.values;
  if (!samples.powers) return samples;
  for (std::size_t meter = 0; meter < after.energies.size(); ++meter) {
    (*samples.powers)[meter].watts = watts_between(before, after, meter);
  }
  // "card", "package" and "tile" happen to sort from wide to narrow.
  std::ranges::stable_sort(*samples.powers, {}, &PowerSample::domain);
  return samples;
}

SensorReading SensorReader::read(DeviceLink& link) {
  const auto& device = link.api().Device;
  SensorReading reading{.simulated = link.sysman().is_simulated()};
  const auto measure_energy = [&](DeviceLink& /*link*/, zes_pwr_handle_t handle,
                                  std::uint32_t index, PowerSample& /*out*/) {
    reading.energies.push_back(read_energy(link, handle, index));
  };
  reading.values = {read_sensors(link, clocks_, ZES_SHIM_TOPIC_FREQUENCY,
                                 device.pfnEnumFrequencyDomains, measure_clock),
                    read_sensors(link, memories_, ZES_SHIM_TOPIC_MEMORY,
                                 device.pfnEnumMemoryModules, measure_memory),
                    read_sensors(link, powers_, ZES_SHIM_TOPIC_ENERGY, device.pfnEnumPowerDomains,
                                 measure_energy),
                    read_sensors(link, temperatures_, ZES_SHIM_TOPIC_TEMPERATURE,
                                 device.pfnEnumTemperatureSensors, measure_temperature)};
  return reading;
}

}  // namespace zes::top
