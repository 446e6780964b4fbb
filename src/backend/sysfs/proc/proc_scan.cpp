#include "backend/sysfs/proc/proc_scan.hpp"

#include <fmt/core.h>

namespace zes::sysfs {

Result<std::shared_ptr<const OpenDevices>> ProcScan::at(Time now) {
  std::unique_lock lock{mutex_, std::try_to_lock};
  if (!lock) {
    if (auto known = latest_.get()) return known;
    lock.lock();
  }
  auto found = table_.update(now, follows_heirs_);
  if (!found) return found;
  latest_.set(*found);
  is_watching_ = (*found)->sight.is_watched;
  return found;
}

Result<std::shared_ptr<const OpenDevices>> ProcScan::visible_at(Time now) {
  auto all = at(now);
  if (!all || !(*all)->sight.sees_none) return all;
  return fail(Cause::permission, fmt::format("no process in {} may be inspected", proc_.path()),
              "run as root, or with CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH");
}

bool ProcScan::confirm(const OpenDevice& open, Time now) {
  if (still_has(proc_, open.pid, open.link)) return true;
  if (const std::unique_lock lock{mutex_, std::try_to_lock}; lock) table_.mark_stale(open.pid, now);
  return false;
}

Result<OpenDevices> ProcScan::find(Time now, const Filter& wanted) {
  follow_heirs();
  return visible_at(now).map([&](const auto& all) {
    OpenDevices found{.sight = all->sight};
    for (const auto& open : all->devices) {
      if (wanted(open.link) && confirm(open, now)) found.devices.push_back(open);
    }
    return found;
  });
}

}  // namespace zes::sysfs
