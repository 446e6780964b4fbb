#pragma once

#include <filesystem>
#include <string_view>

#include "support/error.hpp"
#include "support/pci_address.hpp"

namespace zes::top {

// `path` under ZES_SHIM_ROOT.
std::filesystem::path under_root(const std::filesystem::path& path);

// Whether `text` has the form "card1", "renderD128" or "/dev/dri/...".
bool names_drm_node(std::string_view text);

// The PCI function behind such a node, under ZES_SHIM_ROOT. The path is followed with the user's
// own rights, and the node is not opened.
Result<PciAddress> resolve_drm_node(std::string_view text);

}  // namespace zes::top
