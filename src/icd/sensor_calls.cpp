// The Sysman calls of a card's sensors. All are read-only.

#include <algorithm>
#include <cmath>

#include "icd/abi.hpp"
#include "icd/chain.hpp"
#include "icd/entry.hpp"
#include "icd/stubs.hpp"
#include "icd/tables.hpp"
#include "zes/shim.h"

namespace zes::icd {

// clang-format off
template <> struct ObjectOf<zes_freq_handle_t> { using Type = const DeviceSensor<ClockSensor>; };
template <> struct ObjectOf<zes_mem_handle_t> { using Type = const DeviceSensor<MemorySensor>; };
template <> struct ObjectOf<zes_pwr_handle_t> { using Type = EnergyMeter; };
template <> struct ObjectOf<zes_temp_handle_t> { using Type = const DeviceSensor<PlainSensor>; };
template <> struct ObjectOf<zes_fan_handle_t> { using Type = const DeviceSensor<PlainSensor>; };
// clang-format on

static_assert(temperature_kind.topic == ZES_SHIM_TOPIC_TEMPERATURE);
static_assert(fan_kind.topic == ZES_SHIM_TOPIC_FAN);

namespace {

constexpr double unknown_value = -1;

template <const auto& Kind, typename ApiHandle>
Result<> enum_sensors(Device& device, uint32_t& count, ApiHandle* handles) {
  auto sensors = device.sensors().list(Kind);
  if (!sensors) return none_if_unsupported(std::move(sensors.error()), count);
  return count_or_fill(count, handles, sensors->size(), [&](auto& handle, uint32_t index) {
    set_handle(handle, (*sensors)[index]);
  });
}

template <typename Sensor, typename Properties>
void set_place(const Sensor& sensor, Properties& properties) {
  properties.onSubdevice = sensor.on_subdevice();
  properties.subdeviceId = sensor.tile();
}

Result<> get_clock_properties(const DeviceSensor<ClockSensor>& clock,
                              zes_freq_properties_t& properties) {
  set_place(clock, properties);
  properties.type = clock.facts().media ? ZES_FREQ_DOMAIN_MEDIA : ZES_FREQ_DOMAIN_GPU;
  properties.canControl = false;
  properties.isThrottleEventSupported = false;
  properties.min = clock.facts().min_mhz.value_or(unknown_value);
  properties.max = clock.facts().max_mhz.value_or(unknown_value);
  return {};
}

zes_freq_throttle_reason_flags_t throttle_flags(const Throttle& throttle) {
  return (throttle.sustained_power ? ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP : 0) |
         (throttle.burst_power ? ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP : 0) |
         (throttle.current ? ZES_FREQ_THROTTLE_REASON_FLAG_CURRENT_LIMIT : 0) |
         (throttle.thermal ? ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT : 0);
}

Result<> get_clock_state(const DeviceSensor<ClockSensor>& clock, zes_freq_state_t& out) {
  return clock.read().map([&](const ClockState& state) {
    out.currentVoltage = unknown_value;
    out.tdp = unknown_value;
    out.request = state.requested_mhz.value_or(unknown_value);
    out.efficient = state.efficient_mhz.value_or(unknown_value);
    out.actual = state.actual_mhz.value_or(unknown_value);
    out.throttleReasons = throttle_flags(state.throttle);
  });
}

Result<> get_memory_properties(const DeviceSensor<MemorySensor>& memory,
                               zes_mem_properties_t& properties) {
  set_place(memory, properties);
  // The kernel does not tell the technology, and the API has no word for "unknown".
  properties.type = ZES_MEM_TYPE_DDR;
  properties.location = memory.facts().on_device ? ZES_MEM_LOC_DEVICE : ZES_MEM_LOC_SYSTEM;
  properties.physicalSize = memory.facts().size_bytes;
  properties.busWidth = -1;
  properties.numChannels = -1;
  return {};
}

Result<> get_memory_state(const DeviceSensor<MemorySensor>& memory, zes_mem_state_t& state) {
  return memory.read().map([&](uint64_t used_bytes) {
    state.health = ZES_MEM_HEALTH_UNKNOWN;
    state.size = memory.facts().size_bytes;
    state.free = state.size - std::min(used_bytes, state.size);
  });
}

zes_power_domain_t power_domain(EnergyScope scope) {
  switch (scope) {
    case EnergyScope::card: return ZES_POWER_DOMAIN_CARD;
    case EnergyScope::package: return ZES_POWER_DOMAIN_PACKAGE;
    case EnergyScope::tile: break;
  }
  return ZES_POWER_DOMAIN_STACK;
}

Result<> get_power_properties(EnergyMeter& meter, zes_power_properties_t& properties) {
  return find_in_chain<zes_power_ext_properties_t>(properties, ZES_STRUCTURE_TYPE_POWER_PROPERTIES,
                                                   ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES)
      .map([&](zes_power_ext_properties_t* link) {
        set_place(meter, properties);
        properties.canControl = false;
        properties.isEnergyThresholdSupported = false;
        properties.defaultLimit = properties.minLimit = properties.maxLimit = -1;
        if (link != nullptr) link->domain = power_domain(meter.facts());
      });
}

Result<> get_energy(EnergyMeter& meter, zes_power_energy_counter_t& counter) {
  return meter.read().map([&](const EnergyCount& energy) {
    counter = {.energy = energy.microjoules, .timestamp = energy.timestamp_us};
  });
}

Result<> get_temperature_properties(const DeviceSensor<PlainSensor>& sensor,
                                    zes_temp_properties_t& properties) {
  set_place(sensor, properties);
  properties.type = sensor.facts() == Site::gpu ? ZES_TEMP_SENSORS_GPU : ZES_TEMP_SENSORS_MEMORY;
  properties.maxTemperature = 0;
  properties.isCriticalTempSupported = false;
  properties.isThreshold1Supported = false;
  properties.isThreshold2Supported = false;
  return {};
}

Result<> get_temperature(const DeviceSensor<PlainSensor>& sensor, double& celsius) {
  return sensor.read().map([&](double value) { celsius = value; });
}

Result<> get_fan_properties(const DeviceSensor<PlainSensor>& fan,
                            zes_fan_properties_t& properties) {
  set_place(fan, properties);
  properties.canControl = false;
  properties.supportedModes = 1U << ZES_FAN_SPEED_MODE_DEFAULT;
  properties.supportedUnits = 1U << ZES_FAN_SPEED_UNITS_RPM;
  properties.maxRPM = properties.maxPoints = -1;
  return {};
}

Result<> get_fan_speed(const DeviceSensor<PlainSensor>& fan, zes_fan_speed_units_t units,
                       int32_t& speed) {
  if (units != ZES_FAN_SPEED_UNITS_RPM) {
    return fail(Cause::unsupported, "a fan's top speed is unknown, so its speed comes in RPM only");
  }
  return fan.read().map([&](double rpm) { speed = static_cast<int32_t>(std::lround(rpm)); });
}

}  // namespace

void fill_sensor_lists(zes_device_dditable_t& table) {
  table.pfnEnumFrequencyDomains = Entry<enum_sensors<clock_kind, zes_freq_handle_t>>::call;
  table.pfnEnumMemoryModules = Entry<enum_sensors<memory_kind, zes_mem_handle_t>>::call;
  table.pfnEnumPowerDomains = Entry<enum_sensors<energy_kind, zes_pwr_handle_t>>::call;
  table.pfnEnumTemperatureSensors = Entry<enum_sensors<temperature_kind, zes_temp_handle_t>>::call;
  table.pfnEnumFans = Entry<enum_sensors<fan_kind, zes_fan_handle_t>>::call;
}

void fill_table(zes_frequency_dditable_t& table, Version /*version*/) {
  table.pfnGetProperties = Entry<get_clock_properties>::call;
  table.pfnGetState = Entry<get_clock_state>::call;
  unsupported(table.pfnGetAvailableClocks, table.pfnGetRange, table.pfnSetRange,
              table.pfnGetThrottleTime, table.pfnOcGetCapabilities, table.pfnOcGetFrequencyTarget,
              table.pfnOcSetFrequencyTarget, table.pfnOcGetVoltageTarget,
              table.pfnOcSetVoltageTarget, table.pfnOcSetMode, table.pfnOcGetMode,
              table.pfnOcGetIccMax, table.pfnOcSetIccMax, table.pfnOcGetTjMax, table.pfnOcSetTjMax);
}

void fill_table(zes_memory_dditable_t& table, Version /*version*/) {
  table.pfnGetProperties = Entry<get_memory_properties>::call;
  table.pfnGetState = Entry<get_memory_state>::call;
  unsupported(table.pfnGetBandwidth);
}

void fill_table(zes_power_dditable_t& table, Version version) {
  table.pfnGetProperties = Entry<get_power_properties>::call;
  table.pfnGetEnergyCounter = Entry<get_energy>::call;
  unsupported(table.pfnGetLimits, table.pfnSetLimits, table.pfnGetEnergyThreshold,
              table.pfnSetEnergyThreshold);
  if (version < ZE_API_VERSION_1_4) return;
  unsupported(table.pfnGetLimitsExt, table.pfnSetLimitsExt);
}

void fill_table(zes_temperature_dditable_t& table, Version /*version*/) {
  table.pfnGetProperties = Entry<get_temperature_properties>::call;
  table.pfnGetState = Entry<get_temperature>::call;
  unsupported(table.pfnGetConfig, table.pfnSetConfig);
}

void fill_table(zes_fan_dditable_t& table, Version /*version*/) {
  table.pfnGetProperties = Entry<get_fan_properties>::call;
  table.pfnGetState = Entry<get_fan_speed>::call;
  unsupported(table.pfnGetConfig, table.pfnSetDefaultMode, table.pfnSetFixedSpeedMode,
              table.pfnSetSpeedTableMode);
}

}  // namespace zes::icd
