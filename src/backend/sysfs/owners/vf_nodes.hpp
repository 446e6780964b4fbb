#pragma once

#include <map>
#include <optional>
#include <vector>

#include "backend/sysfs/owners/holder_census.hpp"
#include "backend/sysfs/proc/device_node.hpp"

namespace zes::sysfs {

// How much a descriptor says about who uses a function, from least to most.
enum class Claim : std::uint8_t {
  by_name,  // its node could not be checked, and may be any file of that name
  shared,   // a VFIO group, which may cover other devices; a primary node, which logind holds too
  exact,
};

// The nodes through which a VF can be held under its present driver.
struct VfNodes {
  static Result<VfNodes> read(const Dir& root, const Dir& vf, PciAddress address);

  // By pid, the best claim of each process that holds the VF.
  std::map<std::uint32_t, Claim> claims(const Holders& holders) const;

  PciAddress address;
  bool is_vfio = false;
  std::optional<DeviceNode> group;
  std::vector<DeviceNode> own;  // VFIO cdevs or DRM nodes
};

}  // namespace zes::sysfs
