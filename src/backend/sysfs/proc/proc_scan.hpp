#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "backend/sysfs/proc/process_table.hpp"
#include "support/latest.hpp"

namespace zes::sysfs {

// Which processes hold which device nodes: one for the host, safe from any thread. No caller waits
// for another's search. It reads no fdinfo, so it neither wakes a card nor waits for one.
class ProcScan {
 public:
  using Filter = std::function<bool(const DeviceLink&)>;

  explicit ProcScan(const Dir& root) : proc_{root / "proc"} {}

  const Dir& dir() const { return proc_; }

  // Holds the `wanted` links. Each was still open during this call.
  Result<Sighting> find(Time now, const Filter& wanted);

 private:
  Result<std::shared_ptr<const Sighting>> look(const ProcDir& proc, Time now);

  const Dir proc_;
  std::mutex searching_;  // guards the table, and is only ever tried
  ProcessTable table_;
  Latest<Sighting> latest_;
};

}  // namespace zes::sysfs
