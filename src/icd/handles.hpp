#pragma once

#include <level_zero/zes_api.h>

#include "device/driver.hpp"

// A handle is the address of its object. The loader keys its wrappers on that address, so no such
// object is ever moved or freed.
namespace zes::icd {

template <typename H>
struct ObjectOf;

// clang-format off
template <> struct ObjectOf<zes_driver_handle_t> { using Type = Driver; };
template <> struct ObjectOf<zes_device_handle_t> { using Type = Device; };
template <> struct ObjectOf<zes_engine_handle_t> { using Type = const Engine; };
template <> struct ObjectOf<zes_vf_handle_t> { using Type = const DeviceFunction; };
template <> struct ObjectOf<zes_freq_handle_t> { using Type = const DeviceSensor<ClockSensor>; };
template <> struct ObjectOf<zes_mem_handle_t> { using Type = const DeviceSensor<MemorySensor>; };
template <> struct ObjectOf<zes_pwr_handle_t> { using Type = EnergyMeter; };
template <> struct ObjectOf<zes_temp_handle_t> { using Type = const DeviceSensor<PlainSensor>; };
template <> struct ObjectOf<zes_fan_handle_t> { using Type = const DeviceSensor<PlainSensor>; };
template <> struct ObjectOf<zes_sched_handle_t> { using Type = const DeviceSensor<Sensor<SchedulerKind>>; };
// clang-format on

template <typename H>
concept Handle = requires { typename ObjectOf<H>::Type; };

template <Handle H>
ObjectOf<H>::Type& from_handle(H handle) {
  return *reinterpret_cast<ObjectOf<H>::Type*>(handle);
}

template <Handle H>
void set_handle(H& handle, typename ObjectOf<H>::Type& object) {
  handle = static_cast<H>(const_cast<void*>(static_cast<const void*>(&object)));
}

}  // namespace zes::icd
