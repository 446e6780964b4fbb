#pragma once

#include <cstdint>
#include <vector>

#include "backend/sysfs/xe/xe_pmu.hpp"

// What the render node would tell, for a process that may use perf but cannot open the node.
namespace zes::sysfs {

inline constexpr std::uint32_t fastest_xe_clock_hz = 38'400'000;

// The engines whose counters open, sorted by id and without clock rates.
Result<std::vector<XeEngine>> probe_xe_engines(const XePmu& pmu, const PciFunction& pci);

// The clock rate of the GT of `engine`, whose time is shared out among the first `functions`.
Result<std::uint32_t> measure_xe_clock_hz(const XePmu& pmu, const PciFunction& pci,
                                          const XeEngine& engine, std::uint32_t functions);

}  // namespace zes::sysfs
