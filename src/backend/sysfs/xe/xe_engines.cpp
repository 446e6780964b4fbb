#include "backend/sysfs/xe/xe_engines.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "backend/sysfs/gpu_kind.hpp"
#include "backend/sysfs/perf/gt_rates.hpp"
#include "backend/sysfs/xe/xe_probe.hpp"
#include "support/log.hpp"

namespace zes::sysfs {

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
