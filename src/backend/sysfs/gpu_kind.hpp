#pragma once

#include <cstdint>
#include <optional>

#include "backend/sysfs/pci_function.hpp"

// What kind of GPU a PCI function is, wherever a virtual machine has put it. Nothing here wakes it.
namespace zes::sysfs {

// None if neither the CPU's flags nor the firmware's vendor can tell.
std::optional<bool> is_virtual_machine(const Dir& root);

// Whatever its driver, and also if it is a VF. The only failure is a lack of descriptors.
Result<bool> is_intel_gpu(const PciFunction& function);

// Why this GPU was not found under a supported driver.
Error explain_driver(const PciFunction& gpu);

// Whether it is part of a processor, or a VF of one that is. An id of 0 is unknown.
bool is_integrated(const PciFunction& gpu, std::uint16_t device_id);

// Whether it is an Arc or Flex card, and neither integrated nor one of the far larger accelerators.
bool is_graphics_card(std::uint16_t device_id);

// A VF has neither.
bool has_sriov_or_hwmon(const PciFunction& gpu);

// Whether this GPU, under a supported driver, is a VF that was passed into this machine.
bool is_guest_vf(const Dir& root, const PciFunction& gpu);

// The same for any function under any driver, as far as sysfs tells.
bool looks_like_passed_vf(const Dir& root, const PciFunction& function);

inline constexpr const char* guest_vf_clause = ", which is a virtual function in a guest";
inline constexpr const char* guest_vf_remedy =
    "measure it on the host, and relay that to a port org.zes-shim.0 (see guest.md)";

}  // namespace zes::sysfs
