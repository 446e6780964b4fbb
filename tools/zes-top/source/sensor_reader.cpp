#include "zes-top/source/sensor_reader.hpp"

#include "zes-top/model/sensors.hpp"

namespace zes::top {
namespace {

// Sysman gives a negative frequency for one that is unknown.
std::optional<double> known_mhz(double mhz) { return mhz < 0 ? std::nullopt : std::optional{mhz}; }

// For each type of handle, `read_facts` fills in what never changes, and `read_value` the rest.

ze_result_t read_facts(const zes_dditable_t& api, zes_freq_handle_t handle, auto& out) {
  zes_freq_properties_t facts{.stype = ZES_STRUCTURE_TYPE_FREQ_PROPERTIES};
  const auto result = api.Frequency.pfnGetProperties(handle, &facts);
  out = {tile_of(facts),
         {facts.type == ZES_FREQ_DOMAIN_MEDIA, known_mhz(facts.min), known_mhz(facts.max)}};
  return result;
}

ze_result_t read_value(const zes_dditable_t& api, zes_freq_handle_t handle,
                       Result<ClockState>& out) {
  zes_freq_state_t state{.stype = ZES_STRUCTURE_TYPE_FREQ_STATE};
  const auto result = api.Frequency.pfnGetState(handle, &state);
  const auto has = [&](auto flag) { return (state.throttleReasons & flag) != 0; };
  out = {known_mhz(state.actual),
         known_mhz(state.request),
         known_mhz(state.efficient),
         {.sustained_power = has(ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP),
          .burst_power = has(ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP),
          .current = has(ZES_FREQ_THROTTLE_REASON_FLAG_CURRENT_LIMIT),
          .thermal = has(ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT)}};
  if (!out->actual_mhz && !out->requested_mhz) out = fail(no_actual_clock());
  return result;
}

ze_result_t read_facts(const zes_dditable_t& api, zes_mem_handle_t handle, auto& out) {
  zes_mem_properties_t facts{.stype = ZES_STRUCTURE_TYPE_MEM_PROPERTIES};
  const auto result = api.Memory.pfnGetProperties(handle, &facts);
  out = {tile_of(facts), {facts.location == ZES_MEM_LOC_DEVICE, facts.physicalSize}};
  return result;
}

ze_result_t read_value(const zes_dditable_t& api, zes_mem_handle_t handle,
                       Result<std::uint64_t>& used_bytes) {
  zes_mem_state_t state{.stype = ZES_STRUCTURE_TYPE_MEM_STATE};
  const auto result = api.Memory.pfnGetState(handle, &state);
  used_bytes = state.size - state.free;
  return result;
}

ze_result_t read_facts(const zes_dditable_t& api, zes_pwr_handle_t handle, auto& out) {
  zes_power_ext_properties_t more{.stype = ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES};
  zes_power_properties_t facts{.stype = ZES_STRUCTURE_TYPE_POWER_PROPERTIES, .pNext = &more};
  const auto result = api.Power.pfnGetProperties(handle, &facts);
  out = {tile_of(facts), EnergyScope::tile};
  if (more.domain == ZES_POWER_DOMAIN_CARD) out.facts = EnergyScope::card;
  if (more.domain == ZES_POWER_DOMAIN_PACKAGE) out.facts = EnergyScope::package;
  if (more.domain == ZES_POWER_DOMAIN_GPU) out.facts = EnergyScope::gpu;
  return result;
}

ze_result_t read_value(const zes_dditable_t& api, zes_pwr_handle_t handle,
                       Result<EnergyCount>& out) {
  zes_power_energy_counter_t counter{};
  const auto result = api.Power.pfnGetEnergyCounter(handle, &counter);
  out = {counter.energy, counter.timestamp};
  return result;
}

ze_result_t read_facts(const zes_dditable_t& api, zes_temp_handle_t handle, auto& out) {
  zes_temp_properties_t facts{.stype = ZES_STRUCTURE_TYPE_TEMP_PROPERTIES};
  const auto result = api.Temperature.pfnGetProperties(handle, &facts);
  out = {tile_of(facts), facts.type == ZES_TEMP_SENSORS_MEMORY ? Site::memory : Site::gpu};
  return result;
}

ze_result_t read_value(const zes_dditable_t& api, zes_temp_handle_t handle,
                       Result<double>& celsius) {
  return api.Temperature.pfnGetState(handle, &*celsius);
}

ze_result_t read_facts(const zes_dditable_t& api, zes_fan_handle_t handle, auto& out) {
  zes_fan_properties_t facts{.stype = ZES_STRUCTURE_TYPE_FAN_PROPERTIES};
  const auto result = api.Fan.pfnGetProperties(handle, &facts);
  out = {tile_of(facts), Site::gpu};
  return result;
}

ze_result_t read_value(const zes_dditable_t& api, zes_fan_handle_t handle, Result<double>& rpm) {
  std::int32_t speed = 0;
  const auto result = api.Fan.pfnGetState(handle, ZES_FAN_SPEED_UNITS_RPM, &speed);
  rpm = speed;
  return result;
}

template <typename Handle>
using ListCall = ze_result_t (*)(zes_device_handle_t, std::uint32_t*, Handle*);

// Gives UNSUPPORTED_FEATURE if the device has none.
template <typename Handle>
ze_result_t find_sensors(const DeviceLink& link, auto& found, ListCall<Handle> list) {
  if (!found.states.empty()) return ZE_RESULT_SUCCESS;
  const auto now = std::chrono::steady_clock::now();
  if (now < found.absent_until) return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;

  std::vector<Handle> handles;
  auto result = enumerate(
      handles, [&](std::uint32_t* count, Handle* out) { return list(link.handle(), count, out); });
  if (result == ZE_RESULT_SUCCESS && handles.empty()) {
    // A driver adds its sensors a moment after it is bound.
    found.absent_until = now + (found.absent_until == Time{} ? refresh_period : absence_period);
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  }
  for (const auto handle : handles) {
    if (result != ZE_RESULT_SUCCESS) break;
    result = read_facts(link.api(), handle, found.states.emplace_back());
  }
  if (result != ZE_RESULT_SUCCESS) found.states.clear();
  found.handles.assign(handles.begin(), handles.end());
  return result;
}

template <typename Handle>
auto read_sensors(DeviceLink& link, auto& found, zes_shim_topic_t topic, ListCall<Handle> list)
    -> Result<decltype(found.states)> {
  const auto listed = find_sensors(link, found, list);
  if (listed != ZE_RESULT_SUCCESS) return link.failure(listed, topic);
  auto states = found.states;
  for (std::uint32_t index = 0; index < states.size(); ++index) {
    auto& value = states[index].value;
    const auto result = read_value(link.api(), static_cast<Handle>(found.handles[index]), value);
    if (result != ZE_RESULT_SUCCESS) value = link.failure(result, topic, index);
  }
  return states;
}

}  // namespace

SensorStates SensorReader::read(DeviceLink& link, bool in_background) {
  const auto read_kind = [&](const auto& kind, zes_shim_topic_t topic, auto list) {
    latest_[kind] = read_sensors(link, found_[kind], topic, list);
  };
  const auto& device = link.api().Device;
  read_kind(energy_kind, ZES_SHIM_TOPIC_ENERGY, device.pfnEnumPowerDomains);
  if (in_background && repeats_left_-- > 0) return latest_;
  repeats_left_ = 3;
  read_kind(clock_kind, ZES_SHIM_TOPIC_FREQUENCY, device.pfnEnumFrequencyDomains);
  read_kind(memory_kind, ZES_SHIM_TOPIC_MEMORY, device.pfnEnumMemoryModules);
  read_kind(temperature_kind, ZES_SHIM_TOPIC_TEMPERATURE, device.pfnEnumTemperatureSensors);
  read_kind(fan_kind, ZES_SHIM_TOPIC_FAN, device.pfnEnumFans);
  return latest_;
}

}  // namespace zes::top
