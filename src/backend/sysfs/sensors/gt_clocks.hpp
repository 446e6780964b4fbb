#pragma once

#include <vector>

#include "backend/sysfs/pci_function.hpp"
#include "support/sensors.hpp"

// One clock for each GT, in the order of the GTs.
namespace zes::sysfs {

Result<std::vector<ClockSensor>> find_xe_clocks(const PciFunction& function);
Result<std::vector<ClockSensor>> find_i915_clocks(const PciFunction& function, std::uint32_t tiles);

}  // namespace zes::sysfs
