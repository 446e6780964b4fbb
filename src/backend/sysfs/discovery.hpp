#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backend/sysfs/host.hpp"
#include "backend/sysfs/pci_function.hpp"
#include "backend/sysfs/sysfs_card.hpp"

// Nothing here reads sriov_numvfs, which blocks, and the only failure is a lack of descriptors.
namespace zes::sysfs {

// Whatever its driver, and also if it is a VF.
Result<bool> is_intel_gpu(const PciFunction& function);

// Whether this is an Intel GPU's VF that was passed into this machine, as far as sysfs tells.
bool looks_like_passed_vf(const Dir& root, const PciFunction& function);

// Why `select_gpus` passed over this GPU.
Error explain_driver(const PciFunction& gpu);

// The Intel GPUs that are bound to a driver we know, without their VFs.
std::vector<PciFunction> select_gpus(std::span<const PciFunction> functions);

// Why `select_gpus` found none.
Result<Error> explain_absence(std::span<const PciFunction> functions);

// Null if the driver has gone since `select_gpus`.
Result<std::shared_ptr<SysfsCard>> make_card(const Host& host, const PciFunction& function);

}  // namespace zes::sysfs
