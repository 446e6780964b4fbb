#include <drm/i915_drm.h>

#include <algorithm>
#include <cerrno>
#include <span>

#include <fmt/core.h>

#include "backend/sysfs/i915/i915.hpp"
#include "backend/sysfs/i915/i915_files.hpp"
#include "backend/sysfs/render_node.hpp"

namespace zes::sysfs {
namespace {

constexpr ClockFiles i915_clock_files{.actual = "rps_act_freq_mhz",
                                      .requested = "rps_cur_freq_mhz",
                                      .efficient = "rps_RP1_freq_mhz",
                                      .lowest = "rps_RPn_freq_mhz",
                                      .highest = "rps_RP0_freq_mhz",
                                      .floor = "rps_min_freq_mhz",
                                      .ceiling = "rps_max_freq_mhz",
                                      .throttled = "throttle_reason_status",
                                      .reason_prefix = "throttle_reason_"};

constexpr SchedulerFiles i915_scheduler_files{.timeslice = {"timeslice_duration_ms", 1000},
                                              .preempt_timeout = {"preempt_timeout_ms", 1000},
                                              .watchdog = {"heartbeat_interval_ms", 1000}};

// The number of the card node can change with a rebind.
Result<Dir> find_gt_parent(const PciFunction& function) {
  return I915Files::find(function).map(&I915Files::gt_parent);
}

Result<std::vector<GtFolder>> find_i915_gts(const PciFunction& function, const CardInfo& card) {
  const auto dir = find_gt_parent(function);
  if (!dir) return fail(dir.error());
  const auto numbers = numbered_entries(*dir, "gt");
  if (!numbers) return fail(numbers.error());

  std::vector<GtFolder> gts;
  for (const auto gt : *numbers) {
    const auto find = [function, name = fmt::format("gt{}", gt)] {
      return find_gt_parent(function).map([&](const Dir& parent) { return parent / name; });
    };
    // Under i915 a card has either one GT for each tile, or one tile with a media GT.
    gts.push_back({find, gt < card.tiles ? gt : 0, gt >= card.tiles});
  }
  return gts;
}

// Each engine has settings of its own. The first of a class stands for it.
Result<std::vector<SchedulerFolder>> find_i915_schedulers(const PciFunction& function,
                                                          const CardInfo& /*card*/) {
  std::vector<SchedulerFolder> folders;
  for (const auto engine_class : engine_classes) {
    const auto find = [function, name = EngineId{.engine_class = engine_class}.name()] {
      return I915Files::find(function).map(
          [&](const auto& files) { return files.engine_parent() / name; });
    };
    folders.push_back({find, std::nullopt, engine_class});
  }
  return folders;
}

// The ioctl waits for the caller's own work, of which a new descriptor has none. By its ABI it
// fails with EIO if the GPU is wedged (i915_gem_throttle.c).
bool is_i915_wedged(const RenderNode& node) {
  const auto done = node.query(DRM_IOCTL_I915_GEM_THROTTLE, nullptr);
  return !done && done.error().error_number == EIO;
}

constexpr std::size_t regions_header_bytes = offsetof(drm_i915_query_memory_regions, regions);

// The ioctl succeeds even for an item that fails, whose length is then a negative errno.
Result<std::size_t> ask_i915(const RenderNode& node, std::span<std::byte> answer) {
  drm_i915_query_item item{.query_id = DRM_I915_QUERY_MEMORY_REGIONS,
                           .length = static_cast<std::int32_t>(answer.size()),
                           .data_ptr = reinterpret_cast<std::uintptr_t>(answer.data())};
  drm_i915_query query{.num_items = 1, .items_ptr = reinterpret_cast<std::uintptr_t>(&item)};
  const auto done = node.query(DRM_IOCTL_I915_QUERY, &query);
  if (done && item.length >= 0) return item.length;
  const int code = done ? -item.length : done.error().error_number;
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

Result<std::vector<MemoryRegion>> query_i915_regions(const Host& host,
                                                     const PciFunction& function) {
  const auto node = open_render_node(host, function);
  if (!node) return fail(node.error());
  const auto size = ask_i915(*node, {});
  if (!size) return fail(size.error());
  if (*size < regions_header_bytes || *size > max_query_bytes) return malformed(*node);
  std::vector<std::byte> answer(*size);
  if (auto asked = ask_i915(*node, answer); !asked) return fail(asked.error());

  const auto listed = parse_list<drm_i915_memory_region_info>(*node, answer, regions_header_bytes);
  if (!listed) return fail(listed.error());
  std::vector<MemoryRegion> regions(listed->size());
  std::ranges::transform(*listed, regions.begin(), from_i915);
  return regions;
}

}  // namespace

SensorLayout i915_sensor_layout(const CardInfo& card) {
  SensorLayout layout{
      .find_gts = find_i915_gts,
      .clock_files = &i915_clock_files,
      .query_regions = query_i915_regions,
      .energy_channels = {{"i915", "energy1_input", EnergyScope::package}},
      .plain_channels = {{"i915", "temp1_input", Site::gpu}, {"i915", "fan1_input", Site::gpu}},
      .find_schedulers = find_i915_schedulers,
      .scheduler_files = &i915_scheduler_files,
      .is_wedged = is_i915_wedged};
  for (std::uint32_t tile = 0; tile < card.tiles; ++tile) {
    layout.energy_channels.push_back(
        {fmt::format("i915_gt{}", tile), "energy1_input", EnergyScope::tile, tile});
  }
  return layout;
}

}  // namespace zes::sysfs
