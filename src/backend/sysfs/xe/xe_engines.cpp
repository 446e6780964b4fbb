#include "backend/sysfs/xe/xe_engines.hpp"

#include <algorithm>
#include <array>
#include <cerrno>

#include <fmt/core.h>

#include "backend/sysfs/gpu_kind.hpp"
#include "backend/sysfs/perf/rate_gauge.hpp"
#include "support/log.hpp"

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

// For a process that may use perf but cannot open the render node: the engines whose counters
// open, sorted by id and without clock rates.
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

}  // namespace

Result<std::vector<EngineId>> XeEngines::ids() {
  if (!ids_) {
    if (auto loaded = load(); !loaded) return fail(loaded.error());
  }
  return *ids_;
}

Result<std::vector<XeRow>> XeEngines::rows(std::uint32_t functions) {
  if (!ids_ || pci_.dir().inode("driver") != driver_inode_) {
    if (auto loaded = load(); !loaded) return fail(loaded.error());
  }
  const auto address = pci_.address().str();
  if (current_.empty()) {
    return fail(Cause::unsupported, fmt::format("xe lists no engines for {}", address),
                "turn off sriov/admin_only_pf in xe's configfs, which hides them");
  }

  // An engine that is switched off does no work, at whatever rate.
  std::vector<XeRow> rows;
  for (const auto& id : *ids_) {
    const auto found = std::ranges::find(current_, id, &XeEngine::id);
    rows.push_back(found != current_.end() ? XeRow{*found, functions}
                                           : XeRow{{.id = id, .clock_hz = fastest_gt_rate_hz}});
  }
  if (std::ranges::none_of(rows, &XeRow::functions)) {
    return fail(Cause::unsupported,
                fmt::format("{} has none of the engines that it had at first", address),
                "restart the program");
  }
  return rows;
}

void XeEngines::set_tick_rates(const std::map<std::uint16_t, std::uint32_t>& hz_by_gt,
                               std::span<XeRow> rows) {
  const auto set = [&](XeEngine& engine) {
    if (hz_by_gt.contains(engine.gt)) engine.clock_hz = hz_by_gt.at(engine.gt);
  };
  std::ranges::for_each(current_, set);
  std::ranges::for_each(rows, set, &XeRow::engine);
}

bool XeEngines::look_again() {
  const auto count = current_.size();
  return load() && current_.size() != count;
}

Result<> XeEngines::load() {
  const auto driver_inode = pci_.dir().inode("driver");
  auto found = find();
  if (!found) return fail(found.error());
  current_ = std::move(*found);
  driver_inode_ = driver_inode;

  std::vector<EngineId> ids(current_.size());
  std::ranges::transform(current_, ids.begin(), &XeEngine::id);
  if (!ids_) ids_ = ids;
  if (!std::ranges::includes(*ids_, ids)) {
    log::warn(fmt::format("{} has new engines, which are not measured until the program restarts",
                          pci_.address().str()));
  }
  return {};
}

Result<std::vector<XeEngine>> XeEngines::find() const {
  auto queried = query_xe_engines(host_, pci_);
  if (queried) return queried;
  const auto& node = queried.error();
  if (node.cause != Cause::lost && node.cause != Cause::exhausted &&
      is_guest_vf(host_.root, pci_)) {
    return fail(Cause::unsupported,
                fmt::format("{}, and xe has no PMU for {}{}", node.reason, pci_.address().str(),
                            guest_vf_clause),
                guest_vf_remedy);
  }
  if (node.cause != Cause::permission && node.cause != Cause::unsupported) return queried;

  auto probed = XePmu::find(host_, pci_).and_then([&](const XePmu& pmu) {
    return probe_xe_engines(pmu, pci_);
  });
  if (probed) return probed;
  const auto& perf = probed.error();
  if (perf.cause == Cause::lost || perf.cause == Cause::exhausted) return probed;
  const auto reason = fmt::format("{}, and {}", node.reason, perf.reason);
  if (perf.cause != Cause::permission) return fail(node.cause, reason, node.remedy);
  return fail(
      Cause::permission, reason,
      fmt::format("to list engines, {}; to measure them too, {}", node.remedy, perf.remedy));
}

}  // namespace zes::sysfs
