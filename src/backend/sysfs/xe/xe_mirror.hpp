#pragma once

#include <cstdint>

#include "backend/sysfs/xe/xe_pmu.hpp"

namespace zes::sysfs {

// If a GT's firmware refuses to count per function, xe gives every function the counts of the
// whole device, with only a line in the kernel log (xe_guc_engine_activity.c).
enum class XeMirroring : std::uint8_t { ruled_out, unclear, found };

// Of the GT of `engine`, with `vfs` VFs enabled. It takes microseconds to rule it out, and at least
// `least_rate_window` to find it.
//
// The engine's clock rate may be 0 for unknown. It is `unavailable` if the VF count has changed.
Result<XeMirroring> find_xe_mirroring(const XePmu& pmu, const PciFunction& pci,
                                      const XeEngine& engine, std::uint32_t vfs);

}  // namespace zes::sysfs
