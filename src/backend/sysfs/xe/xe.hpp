#pragma once

#include <memory>

#include "backend/sysfs/host.hpp"
#include "backend/sysfs/kernel_driver.hpp"
#include "backend/sysfs/pci_function.hpp"

namespace zes::sysfs {

std::unique_ptr<KernelDriver> make_xe_driver(const Host& host, const PciFunction& function);

}  // namespace zes::sysfs
