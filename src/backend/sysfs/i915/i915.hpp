#pragma once

#include <memory>

#include "backend/sysfs/host.hpp"
#include "backend/sysfs/kernel_driver.hpp"
#include "backend/sysfs/pci_function.hpp"

namespace zes::sysfs {

// Serves Linux's i915, i915-sriov-dkms, and Intel's out-of-tree "prelim" i915 for Flex and Max.
std::unique_ptr<KernelDriver> make_i915_driver(const Host& host, const PciFunction& function);

}  // namespace zes::sysfs
