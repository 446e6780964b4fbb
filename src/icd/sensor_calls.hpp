#pragma once

#include "icd/abi.hpp"
#include "icd/handles.hpp"

// What the calls on sensors and on settings share.
namespace zes::icd {

template <const auto& Kind, typename ApiHandle>
Result<> enum_sensors(Device& device, uint32_t& count, ApiHandle* handles) {
  auto sensors = device.sensors().list(Kind);
  if (!sensors) return none_if_unsupported(std::move(sensors.error()), count);
  return count_or_fill(count, handles, sensors->size(), [&](auto& handle, uint32_t index) {
    set_handle(handle, (*sensors)[index]);
  });
}

void set_place(const auto& sensor, auto& properties) {
  properties.onSubdevice = sensor.on_subdevice();
  properties.subdeviceId = sensor.tile();
}

}  // namespace zes::icd
