#pragma once

#include "backend/sysfs/host.hpp"
#include "backend/sysfs/pci_function.hpp"
#include "zes-top/doctor/checklist.hpp"

namespace zes::top::doctor {

// What the PMU's files say of the kernel and the firmware. This needs no rights.
std::vector<Check> check_xe_support(const sysfs::Host& host, const sysfs::PciFunction& pci,
                                    std::uint32_t vfs);

// For each GT, whether the total ticks of the first `functions` add up to its reference clock.
// Every share that we report rests on that clock. It takes about 0.1 s for each GT.
std::vector<Check> check_xe_ticks(const sysfs::Host& host, const sysfs::PciFunction& pci,
                                  std::uint32_t functions);

}  // namespace zes::top::doctor
