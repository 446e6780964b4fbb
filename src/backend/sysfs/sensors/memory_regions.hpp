#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backend/sysfs/host.hpp"
#include "backend/sysfs/pci_function.hpp"
#include "support/sensors.hpp"

namespace zes::sysfs {

struct MemoryRegion {
  MemoryFacts facts;
  std::optional<std::uint64_t> used_bytes;  // none: the driver does not track it
};

// These wake the card, and list VRAM in the order of its tiles. They close the render node again,
// since whoever holds it is one of the card's clients.
using RegionQuery = Result<std::vector<MemoryRegion>>(const Host&, const PciFunction&);
RegionQuery query_xe_regions;
RegionQuery query_i915_regions;

// The VRAM of each tile, or system memory for a card that has none.
Result<std::vector<MemorySensor>> find_memories(const Host& host, const PciFunction& function,
                                                RegionQuery* query);

}  // namespace zes::sysfs
