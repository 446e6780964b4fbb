#pragma once

#include <cstdint>
#include <optional>

#include "backend/sysfs/pci_function.hpp"

// What xe tells in sriov_admin/, to anyone and without waking the card. Function 0 is the PF.
namespace zes::sysfs {

Schedule read_xe_schedule(const PciFunction& pci, std::uint32_t function);

// Of the first `functions`. One that cannot be read is not.
bool xe_quanta_are_limited(const PciFunction& pci, std::uint32_t functions);

// Since Linux 7.0, for the VFs of discrete cards.
Result<std::optional<std::uint64_t>> read_xe_vram_quota_bytes(const PciFunction& pci,
                                                              std::uint32_t function);

}  // namespace zes::sysfs
