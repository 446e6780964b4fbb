#pragma once

#include <optional>
#include <string_view>

#include "backend/clients.hpp"
#include "support/pci_address.hpp"

namespace zes::sysfs {

struct DrmClient {
  PciAddress device;
  RawClient usage;  // without its process
};

// One file of /proc/PID/fdinfo as xe or i915 write it (Documentation/gpu/drm-usage-stats.rst).
// Empty if the descriptor is no client. A damaged or unfinished line costs only its own value.
// The memory is system memory if the card is `integrated`, and otherwise VRAM.
std::optional<DrmClient> parse_fdinfo(std::string_view text, bool integrated);

}  // namespace zes::sysfs
