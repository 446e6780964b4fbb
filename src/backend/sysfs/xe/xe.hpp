#pragma once

#include <cstdint>
#include <vector>

#include "backend/sysfs/kernel_driver.hpp"

namespace zes::sysfs {

extern const DriverKind xe_kind;

SensorLayout xe_sensor_layout();

// For the doctor: what the PMU's files say of the kernel and the firmware. This needs no rights.
std::vector<Check> check_xe_support(const Host& host, const PciFunction& pci, std::uint32_t vfs);

// For each GT, whether the total ticks of the first `functions` add up to its reference clock.
// Every share that we report rests on that clock. It takes about 0.1 s for each GT.
std::vector<Check> check_xe_ticks(const Host& host, const PciFunction& pci,
                                  std::uint32_t functions);

}  // namespace zes::sysfs
