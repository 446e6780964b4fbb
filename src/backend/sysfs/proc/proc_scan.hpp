#pragma once

#include <functional>

#include "backend/sysfs/proc/process_table.hpp"
#include "support/latest.hpp"

namespace zes::sysfs {

// Which processes hold which device nodes: one for the host, safe from any thread. A search works
// on a copy of the table, so no caller waits for another's. It reads no fdinfo, so it neither wakes
// a card nor waits for one.
class ProcScan {
 public:
  using Filter = std::function<bool(const DeviceLink&)>;

  explicit ProcScan(const Dir& root) : proc_{root / "proc"} {
    table_.set(std::make_shared<ProcessTable>());
  }

  const Dir& dir() const { return proc_; }

  // Holds the `wanted` links. Each was still open during this call.
  Result<Sighting> find(Time now, const Filter& wanted);

 private:
  Result<std::shared_ptr<const ProcessTable>> table_at(const ProcDir& proc, Time now);
  void doubt(const std::vector<std::uint32_t>& pids);

  const Dir proc_;
  Latest<ProcessTable> table_;
};

}  // namespace zes::sysfs
