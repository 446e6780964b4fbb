#include "backend/sysfs/xe/xe_probe.hpp"

#include <algorithm>
#include <array>
#include <cerrno>

#include <fmt/core.h>

namespace zes::sysfs {
namespace {

// xe has two tiles of two GTs at most, and nine engines of a class. These leave room to grow.
constexpr std::uint16_t most_xe_gts = 8;
constexpr std::uint16_t most_xe_instances = 32;

// xe's instances are logical ones, which have no gaps.
Result<std::vector<XeEngine>> probe_xe_gt(const XePmu& pmu, std::uint16_t gt) {
  std::vector<XeEngine> engines;
  for (const auto engine_class : engine_classes) {
    for (std::uint16_t instance = 0; instance < most_xe_instances; ++instance) {
      const XeEngine engine{
          .id = {.engine_class = engine_class}, .gt = gt, .gt_instance = instance};
      const auto opened = pmu.open(std::array{XeCounter{.engine = engine}}, 1);
      if (!opened && opened.error().error_number == ENOENT) break;
      if (!opened) return fail(opened.error());
      engines.push_back(engine);
    }
  }
  return engines;
}

std::optional<std::uint32_t> tile_with_gt_folder(const PciFunction& pci, std::uint16_t gt) {
  for (std::uint32_t tile = 0; tile <= gt; ++tile) {
    if (pci.dir().has(fmt::format("tile{}/gt{}", tile, gt))) return tile;
  }
  return std::nullopt;
}

bool is_media_engine(const XeEngine& engine) {
  return engine.id.engine_class == EngineClass::video ||
         engine.id.engine_class == EngineClass::video_enhance;
}

}  // namespace

Result<std::vector<XeEngine>> probe_xe_engines(const XePmu& pmu, const PciFunction& pci) {
  std::vector<XeEngine> engines;
  for (std::uint16_t gt = 0; gt < most_xe_gts; ++gt) {
    const auto found = probe_xe_gt(pmu, gt);
    if (!found) return fail(found.error());
    // Without folders, the order tells: each tile's main GT, and then its media GT if it has one.
    const bool starts_tile = !std::ranges::all_of(*found, is_media_engine);
    const auto next_tile = engines.empty() ? 0 : engines.back().id.tile + (starts_tile ? 1 : 0);
    const auto tile = found->empty() ? 0 : tile_with_gt_folder(pci, gt).value_or(next_tile);
    for (const auto& engine : *found) engines.emplace_back(engine).id.tile = tile;
  }
  if (engines.empty()) {
    return fail(Cause::unsupported,
                fmt::format("no engine counter of {} opens", pci.address().str()));
  }
  number_xe_engines(engines);
  return engines;
}

}  // namespace zes::sysfs
