#pragma once

#include "backend/sysfs/kernel_driver.hpp"

namespace zes::sysfs {

extern const DriverKind xe_kind;

}  // namespace zes::sysfs
