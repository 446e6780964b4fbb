#include "backend/sysfs/proc/proc_scan.hpp"

#include <fmt/core.h>

namespace zes::sysfs {

Result<Sighting> ProcScan::find(Time now, const Filter& wanted) {
  const auto proc = ProcDir::open(proc_);
  if (!proc) return fail(proc.error());
  const auto table = table_at(*proc, now);
  if (!table) return fail(table.error());
  const Sighting& all = (*table)->sighting();
  if (all.sees_none) {
    return fail(Cause::permission, fmt::format("no process in {} may be inspected", proc_.path()),
                "run as root, or with CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH");
  }

  Sighting found{.sees_all = all.sees_all};
  std::vector<std::uint32_t> changed;
  for (const auto& holding : all.holdings) {
    if (!wanted(holding.link)) continue;
    if (proc->still_has(holding.pid, holding.link)) {
      found.holdings.push_back(holding);
    } else {
      changed.push_back(holding.pid);
    }
  }
  if (!changed.empty()) doubt(changed);
  return found;
}

// Of two searches at once, the later to end stays. Either table is sound by itself.
Result<std::shared_ptr<const ProcessTable>> ProcScan::table_at(const ProcDir& proc, Time now) {
  auto known = table_.get();
  if (!known->needs_update(now)) return known;
  auto table = std::make_shared<ProcessTable>(*known);
  if (auto done = table->update(proc, now); !done) return fail(done.error());
  table_.set(table);
  return table;
}

void ProcScan::doubt(const std::vector<std::uint32_t>& pids) {
  const auto table = std::make_shared<ProcessTable>(*table_.get());
  for (const auto pid : pids) table->doubt(pid);
  table_.set(table);
}

}  // namespace zes::sysfs
