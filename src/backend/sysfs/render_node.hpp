#pragma once

#include <cstddef>
#include <string>

#include "backend/sysfs/host.hpp"
#include "backend/sysfs/pci_function.hpp"

namespace zes::sysfs {

inline constexpr std::size_t max_query_bytes = 65536;

// While it is open, this process is one of the card's DRM clients.
struct RenderNode {
  Syscalls& syscalls;
  UniqueFd fd;
  std::string path;
};

Result<RenderNode> open_render_node(const Host& host, const PciFunction& function);

// The error for a query's answer that makes no sense.
tl::unexpected<Error> malformed(const RenderNode& node);

}  // namespace zes::sysfs
