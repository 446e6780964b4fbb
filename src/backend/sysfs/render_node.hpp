#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "backend/sysfs/host.hpp"
#include "backend/sysfs/pci_function.hpp"

namespace zes::sysfs {

inline constexpr std::size_t max_query_bytes = 65536;

// While it is open, this process is one of the card's DRM clients.
struct RenderNode {
  Syscalls& syscalls;
  UniqueFd fd;
  std::string path;

  // One ioctl. An error has its `error_number`.
  Result<> query(unsigned long request, void* argument) const;
};

Result<RenderNode> open_render_node(const Host& host, const PciFunction& function);

// The error for a query's answer that makes no sense.
tl::unexpected<Error> malformed(const RenderNode& node);

// Of an answer that starts with a 32-bit count, and has that many items from `header_bytes` on.
template <typename Item>
Result<std::vector<Item>> parse_list(const RenderNode& node, std::span<const std::byte> answer,
                                     std::size_t header_bytes) {
  std::uint32_t count = 0;
  std::memcpy(&count, answer.data(), sizeof count);
  const auto body = answer.subspan(header_bytes);
  if (count > body.size() / sizeof(Item)) return malformed(node);

  std::vector<Item> items(count);
  std::copy_n(body.begin(), count * sizeof(Item), std::as_writable_bytes(std::span{items}).begin());
  return items;
}

}  // namespace zes::sysfs
