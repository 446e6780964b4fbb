#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/sysfs/proc/proc_dir.hpp"

namespace zes::sysfs {

// A node in /dev, as sysfs describes it.
struct DeviceNode {
  std::string path;
  std::optional<dev_t> device;

  // A container may have the node under any name, also under that of another card's.
  bool is_behind(const DeviceLink& link) const {
    return device && link.device ? device == link.device : path == link.target;
  }
};

// The node at `path`, with the number that `folder` in sysfs gives it, if any.
Result<DeviceNode> read_device_node(const Dir& folder, std::string path);

// The primary and render nodes of the PCI function in `function`.
Result<std::vector<DeviceNode>> list_drm_nodes(const Dir& function);

}  // namespace zes::sysfs
