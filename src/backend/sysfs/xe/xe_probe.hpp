#pragma once

#include <vector>

#include "backend/sysfs/xe/xe_pmu.hpp"

// What the render node would tell, for a process that may use perf but cannot open the node.
namespace zes::sysfs {

// The engines whose counters open, sorted by id and without clock rates.
Result<std::vector<XeEngine>> probe_xe_engines(const XePmu& pmu, const PciFunction& pci);

}  // namespace zes::sysfs
