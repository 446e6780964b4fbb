#include "backend/sysfs/proc/proc_scan.hpp"

#include <fmt/core.h>

namespace zes::sysfs {

Result<Sighting> ProcScan::find(Time now, const Filter& wanted) {
  const auto proc = ProcDir::open(proc_);
  if (!proc) return fail(proc.error());
  const auto all = look(*proc, now);
  if (!all) return fail(all.error());
  if ((*all)->sees_none) {
    return fail(Cause::permission, fmt::format("no process in {} may be inspected", proc_.path()),
                "run as root, or with CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH");
  }

  Sighting found{.sees_all = (*all)->sees_all};
  for (const auto& holding : (*all)->holdings) {
    if (!wanted(holding.link)) continue;
    if (proc->still_has(holding.pid, holding.link)) {
      found.holdings.push_back(holding);
    } else if (const std::unique_lock lock{searching_, std::try_to_lock}) {
      table_.doubt(holding.pid);
    }
  }
  return found;
}

// While another thread searches, the search before it serves, or failing that one of our own.
Result<std::shared_ptr<const Sighting>> ProcScan::look(const ProcDir& proc, Time now) {
  if (const std::unique_lock lock{searching_, std::try_to_lock}) {
    auto sighting = table_.update(proc, now);
    if (sighting) latest_.set(*sighting);
    return sighting;
  }
  if (auto earlier = latest_.get()) return earlier;
  return ProcessTable{}.update(proc, now);
}

}  // namespace zes::sysfs
