#pragma once

#include <cstdint>
#include <string>

namespace zes {

// The product name from the PCI id database ("Arc A770"), or "Intel GPU [8086:e211]" where that is
// too old, damaged or built out. The database takes about 8 ms to parse, so ask late.
// `ids_file` replaces the system's pci.ids.
std::string device_name(std::uint16_t vendor_id, std::uint16_t device_id,
                        const char* ids_file = nullptr);

}  // namespace zes
