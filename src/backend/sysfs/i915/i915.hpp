#pragma once

#include "backend/sysfs/kernel_driver.hpp"

namespace zes::sysfs {

// Serves Linux's i915, i915-sriov-dkms, and Intel's out-of-tree "prelim" i915 for Flex and Max.
extern const DriverKind i915_kind;

SensorLayout i915_sensor_layout(const CardInfo& card);

}  // namespace zes::sysfs
