#pragma once

#include "backend/sysfs/kernel_driver.hpp"

namespace zes::sysfs {

extern const DriverKind xe_kind;

SensorLayout xe_sensor_layout();

}  // namespace zes::sysfs
