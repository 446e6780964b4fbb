#include "zes-top/model/process_shares.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace zes::top {
namespace {

// A pid that was first seen anew belongs to another process, or to one that had let go of the GPU.
const zes_shim_process_t* find_same(std::span<const zes_shim_process_t> processes,
                                    const zes_shim_process_t& wanted) {
  const auto found = std::ranges::lower_bound(processes, wanted.pid, {}, &zes_shim_process_t::pid);
  const bool same =
      found != processes.end() && found->pid == wanted.pid && found->since_us == wanted.since_us;
  return same ? &*found : nullptr;
}

Share class_share(const zes_shim_process_t* before, const zes_shim_process_t& after,
                  std::size_t index) {
  if (before == nullptr || before->busy_us[index] == ZES_SHIM_UNKNOWN) {
    return fail(Cause::unavailable, "the process appeared during the interval");
  }
  return share_between({before->busy_us[index], before->timestamp_us},
                       {after.busy_us[index], after.timestamp_us});
}

}  // namespace

std::vector<ProcessSample> processes_between(std::span<const zes_shim_process_t> before,
                                             std::span<const zes_shim_process_t> after) {
  std::vector<ProcessSample> samples;
  for (const auto& process : after) {
    ProcessSample sample{.pid = process.pid, .name = printable(process.name)};
    if (process.memory_bytes != ZES_SHIM_UNKNOWN) sample.memory_bytes = process.memory_bytes;
    const auto* earlier = find_same(before, process);
    for (const auto engine_class : engine_classes) {
      const auto index = static_cast<std::size_t>(engine_class);
      if (process.busy_us[index] == ZES_SHIM_UNKNOWN) continue;
      sample.busy.emplace(engine_class, class_share(earlier, process, index));
    }
    samples.push_back(std::move(sample));
  }
  return samples;
}

ClassShares sum_by_class(std::span<const ProcessSample> processes,
                         std::span<const EngineId> engines) {
  ClassShares sums;
  if (processes.empty()) {
    for (const auto& engine : engines) sums.emplace(engine.engine_class, 0.0);
  }
  for (const auto& process : processes) {
    for (const auto& [engine_class, share] : process.busy) {
      const auto [sum, is_first] = sums.emplace(engine_class, share);
      if (!is_first && share) sum->second = std::min(1.0, sum->second.value_or(0) + *share);
    }
  }
  return sums;
}

}  // namespace zes::top
