#pragma once

#include <cstdint>

#include "backend/sysfs/xe/xe_pmu.hpp"

namespace zes::sysfs {

// Whether every function of the GT of `engine` gives the counts of the whole device, although
// `vfs` VFs are enabled. That is what xe does, with only a line in the kernel log, if the GT's
// firmware refuses to count per function (xe_guc_engine_activity.c). Without evidence it is false.
//
// The engine's clock rate may be 0 for unknown. It is `unavailable` if the VF count has changed.
Result<bool> xe_gt_mirrors(const XePmu& pmu, const PciFunction& pci, const XeEngine& engine,
                           std::uint32_t vfs);

}  // namespace zes::sysfs
