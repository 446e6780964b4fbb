#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "support/error.hpp"
#include "support/pci_address.hpp"

namespace zes::top {
struct Sysman;
}

namespace zes::top::igt {

// What filters and -L know of a device.
struct Gpu {
  PciAddress address;
  std::string name;
  std::uint32_t vendor_id = 0;
  std::uint32_t device_id = 0;
  bool integrated = false;
  bool has_sriov = false;
  std::size_t vfs = 0;             // enabled
  std::vector<std::string> nodes;  // "card0", then "renderD128"; a simulated GPU has none
};

// In address order, and never empty. This opens no counter.
Result<std::vector<Gpu>> find_gpus(const Sysman& sysman);

// The output of -L.
std::string gpu_list(std::span<const Gpu> gpus);

}  // namespace zes::top::igt
