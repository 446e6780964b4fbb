#include "backend/sysfs/xe/xe_query.hpp"

#include <drm/xe_drm.h>

#include <algorithm>
#include <cerrno>
#include <tuple>

#include <fmt/core.h>

#include "backend/sysfs/render_node.hpp"

namespace zes::sysfs {
namespace {

// These lists start with a 32-bit count and as much padding.
constexpr std::size_t list_header_bytes = 8;
static_assert(offsetof(drm_xe_query_engines, engines) == list_header_bytes);
static_assert(offsetof(drm_xe_query_gt_list, gt_list) == list_header_bytes);
static_assert(offsetof(drm_xe_query_mem_regions, mem_regions) == list_header_bytes);

Result<> ask(const RenderNode& node, drm_xe_device_query& query) {
  auto done = node.query(DRM_IOCTL_XE_DEVICE_QUERY, &query);
  if (!done && done.error().error_number == ECANCELED) {
    return fail(Cause::lost, fmt::format("{}: xe has declared the device wedged", node.path),
                "unbind and rebind the driver");
  }
  return done;
}

// xe tells the size when asked with 0, and then accepts only that size.
template <typename Item>
Result<std::vector<Item>> query_list(const RenderNode& node, std::uint32_t id) {
  drm_xe_device_query query{.query = id};
  if (auto asked = ask(node, query); !asked) return fail(asked.error());
  if (query.size < list_header_bytes || query.size > max_query_bytes) return malformed(node);

  std::vector<std::byte> answer(query.size);
  query.data = reinterpret_cast<std::uintptr_t>(answer.data());
  if (auto asked = ask(node, query); !asked) return fail(asked.error());
  return parse_list<Item>(node, answer, list_header_bytes);
}

}  // namespace

void number_xe_engines(std::vector<XeEngine>& engines) {
  std::ranges::sort(engines, {}, [](const XeEngine& engine) {
    return std::tuple{engine.id.tile, engine.id.engine_class, engine.gt, engine.gt_instance};
  });
  for (std::size_t i = 1; i < engines.size(); ++i) {
    const auto& previous = engines[i - 1].id;
    auto& id = engines[i].id;
    if (id.tile == previous.tile && id.engine_class == previous.engine_class) {
      id.instance = previous.instance + 1;
    }
  }
}

Result<std::vector<XeEngine>> query_xe_engines(const Host& host, const PciFunction& function) {
  const auto node = open_render_node(host, function);
  if (!node) return fail(node.error());
  const auto gts = query_list<drm_xe_gt>(*node, DRM_XE_DEVICE_QUERY_GT_LIST);
  if (!gts) return fail(gts.error());
  const auto listed = query_list<drm_xe_engine>(*node, DRM_XE_DEVICE_QUERY_ENGINES);
  if (!listed) return fail(listed.error());

  std::vector<XeEngine> engines;
  for (const auto& entry : *listed) {
    const auto& engine = entry.instance;
    if (engine.engine_class >= engine_classes.size()) continue;  // Sysman has no name for it
    const auto gt = std::ranges::find(*gts, engine.gt_id, &drm_xe_gt::gt_id);
    if (gt == gts->end()) return malformed(*node);
    engines.push_back(
        {.id = {.tile = gt->tile_id, .engine_class = engine_classes[engine.engine_class]},
         .gt = engine.gt_id,
         .gt_instance = engine.engine_instance,
         .clock_hz = gt->reference_clock});
  }
  number_xe_engines(engines);
  return engines;
}

Result<std::vector<MemoryRegion>> query_xe_regions(const Host& host, const PciFunction& function) {
  const auto node = open_render_node(host, function);
  if (!node) return fail(node.error());
  const auto listed = query_list<drm_xe_mem_region>(*node, DRM_XE_DEVICE_QUERY_MEM_REGIONS);
  if (!listed) return fail(listed.error());

  std::vector<MemoryRegion> regions(listed->size());
  std::ranges::transform(*listed, regions.begin(), [](const drm_xe_mem_region& region) {
    return MemoryRegion{{region.mem_class == DRM_XE_MEM_REGION_CLASS_VRAM, region.total_size},
                        region.used};
  });
  return regions;
}

// A wedged xe refuses every ioctl before it looks at it (xe_drm_ioctl).
bool is_xe_wedged(const RenderNode& node) {
  drm_xe_device_query size_only{.query = DRM_XE_DEVICE_QUERY_ENGINES};
  const auto done = node.query(DRM_IOCTL_XE_DEVICE_QUERY, &size_only);
  return !done && done.error().error_number == ECANCELED;
}

}  // namespace zes::sysfs
