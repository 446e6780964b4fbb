#pragma once

#include <cstdint>
#include <vector>
#include "backend/sysfs/check.hpp"
#include "backend/sysfs/host.hpp"
#include "backend/sysfs/pci_function.hpp"

// What `zes-top doctor` checks of a card under xe.
namespace zes::sysfs {

// What the PMU's files say of the kernel and the firmware. This needs no rights.
std::vector<Check> check_xe_support(const Host& host, const PciFunction& pci, std::uint32_t vfs);

// For each GT, whether the total ticks of the first `functions` add up to its reference clock.
// Every share that we report rests on that clock. It takes about 0.1 s for each GT.
std::vector<Check> check_xe_ticks(const Host& host, const PciFunction& pci,
                                  std::uint32_t functions);

}  // namespace zes::sysfs
