// The Sysman calls of clocks, memories, thermometers and fans. All are read-only.

#include "icd/sensor_calls.hpp"

#include <algorithm>
#include <cmath>

#include "icd/entry.hpp"
#include "icd/stubs.hpp"
#include "icd/tables.hpp"
#include "zes/shim.h"

namespace zes::icd {

static_assert(temperature_kind.topic == ZES_SHIM_TOPIC_TEMPERATURE);
static_assert(fan_kind.topic == ZES_SHIM_TOPIC_FAN);
static_assert(limit_kind.topic == ZES_SHIM_TOPIC_POWER_LIMITS);
static_assert(range_kind.topic == ZES_SHIM_TOPIC_FREQUENCY_RANGE);
static_assert(scheduler_kind.topic == ZES_SHIM_TOPIC_SCHEDULER);
static_assert(bar_kind.topic == ZES_SHIM_TOPIC_PCI_BARS);
static_assert(link_kind.topic == ZES_SHIM_TOPIC_PCI_STATE);
static_assert(health_kind.topic == ZES_SHIM_TOPIC_DEVICE_STATE);

namespace {

constexpr double unknown_value = -1;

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

// Every generation can run at each multiple of 50 MHz, and counts its limits in those.
Result<> get_available_clocks(const DeviceSensor<ClockSensor>& clock, uint32_t& count,
                              double* out) {
  constexpr double step_mhz = 50;
  constexpr double most_mhz = 65535;
  const double lowest = clock.facts().min_mhz.value_or(-1);
  const double highest = clock.facts().max_mhz.value_or(-1);
  if (lowest < 0 || highest < lowest || highest > most_mhz) {
    return fail(Cause::unsupported, "the clock's lowest and highest rate are unknown");
  }
  const auto steps = static_cast<std::size_t>(std::ceil((highest - lowest) / step_mhz));
  return count_or_fill(count, out, steps + 1, [&](double& mhz, uint32_t index) {
    mhz = std::min(lowest + step_mhz * index, highest);
  });
}

Result<> get_clock_range(const DeviceSensor<ClockSensor>& clock, zes_freq_range_t& out) {
  return clock.sets().read(range_kind, clock.index()).map([&](const ClockRange& range) {
    out = {range.min_mhz ? *range.min_mhz : unknown_value,
           range.max_mhz ? *range.max_mhz : unknown_value};
  });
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
  table.pfnEnumSchedulers = Entry<enum_sensors<scheduler_kind, zes_sched_handle_t>>::call;
  table.pfnEnumFans = Entry<enum_sensors<fan_kind, zes_fan_handle_t>>::call;
}

void fill_table(zes_frequency_dditable_t& table, Version /*version*/) {
  table.pfnGetProperties = Entry<get_clock_properties>::call;
  table.pfnGetState = Entry<get_clock_state>::call;
  table.pfnGetAvailableClocks = Entry<get_available_clocks>::call;
  table.pfnGetRange = Entry<get_clock_range>::call;
  unsupported(table.pfnSetRange, table.pfnGetThrottleTime, table.pfnOcGetCapabilities,
              table.pfnOcGetFrequencyTarget, table.pfnOcSetFrequencyTarget,
              table.pfnOcGetVoltageTarget, table.pfnOcSetVoltageTarget, table.pfnOcSetMode,
              table.pfnOcGetMode, table.pfnOcGetIccMax, table.pfnOcSetIccMax, table.pfnOcGetTjMax,
              table.pfnOcSetTjMax);
}

void fill_table(zes_memory_dditable_t& table, Version /*version*/) {
  table.pfnGetProperties = Entry<get_memory_properties>::call;
  table.pfnGetState = Entry<get_memory_state>::call;
  unsupported(table.pfnGetBandwidth);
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
