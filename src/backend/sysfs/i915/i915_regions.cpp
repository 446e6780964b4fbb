#include <drm/i915_drm.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <span>

#include <fmt/core.h>

#include "backend/sysfs/render_node.hpp"
#include "backend/sysfs/sensors/memory_regions.hpp"

namespace zes::sysfs {
namespace {

constexpr std::size_t regions_header_bytes = offsetof(drm_i915_query_memory_regions, regions);

// The ioctl succeeds even for an item that fails, whose length is then a negative errno.
Result<std::size_t> ask_i915(const RenderNode& node, std::span<std::byte> answer) {
  drm_i915_query_item item{.query_id = DRM_I915_QUERY_MEMORY_REGIONS,
                           .length = static_cast<std::int32_t>(answer.size()),
                           .data_ptr = reinterpret_cast<std::uintptr_t>(answer.data())};
  drm_i915_query query{.num_items = 1, .items_ptr = reinterpret_cast<std::uintptr_t>(&item)};
  const int fd = node.fd.get();
  const bool done = TEMP_FAILURE_RETRY(node.syscalls.ioctl(fd, DRM_IOCTL_I915_QUERY, &query)) == 0;
  if (done && item.length >= 0) return item.length;
  const int code = done ? -item.length : errno;
  if (code == EINVAL) {
    return fail(Cause::unsupported, fmt::format("{}: i915 lists no memory regions", node.path));
  }
  return fail(error_from_errno(code, fmt::format("cannot query {}", node.path)));
}

MemoryRegion from_i915(const drm_i915_memory_region_info& info) {
  const std::uint64_t size = info.probed_size;
  if (info.region.memory_class != I915_MEMORY_CLASS_DEVICE) return {{false, size}, std::nullopt};
  return {{true, size}, size - std::min<std::uint64_t>(info.unallocated_size, size)};
}

}  // namespace

Result<std::vector<MemoryRegion>> query_i915_regions(const Host& host,
                                                     const PciFunction& function) {
  const auto node = open_render_node(host, function);
  if (!node) return fail(node.error());
  const auto size = ask_i915(*node, {});
  if (!size) return fail(size.error());
  if (*size < regions_header_bytes || *size > max_query_bytes) return malformed(*node);
  std::vector<std::byte> answer(*size);
  if (auto asked = ask_i915(*node, answer); !asked) return fail(asked.error());

  std::uint32_t count = 0;
  std::memcpy(&count, answer.data(), sizeof count);
  const auto body = std::span{answer}.subspan(regions_header_bytes);
  drm_i915_memory_region_info info{};
  if (count > body.size() / sizeof info) return malformed(*node);

  std::vector<MemoryRegion> regions;
  for (std::size_t index = 0; index < count; ++index) {
    std::memcpy(&info, &body[index * sizeof info], sizeof info);
    regions.push_back(from_i915(info));
  }
  return regions;
}

}  // namespace zes::sysfs
