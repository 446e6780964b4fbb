#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "backend/sysfs/proc/process_table.hpp"
#include "support/latest.hpp"

namespace zes::sysfs {

// Which processes hold which device nodes: one for the host, safe from any thread. Only the first
// search is waited for; later, a caller who finds one under way gets the result before it. It reads
// no fdinfo, so it neither wakes a card nor waits for one.
class ProcScan {
 public:
  using Filter = std::function<bool(const DeviceLink&)>;

  explicit ProcScan(const Dir& root) : proc_{root / "proc"}, table_{root} {}

  const Dir& dir() const { return proc_; }

  // As ProcessTable::update.
  Result<std::shared_ptr<const OpenDevices>> at(Time now);

  // The same, but it fails if no process may be inspected.
  Result<std::shared_ptr<const OpenDevices>> visible_at(Time now);

  // Whether it is still open. If not, the next search reads its process again.
  bool confirm(const OpenDevice& open, Time now);

  // Whether a search has been made, and has set up a watch.
  bool is_watching() const { return is_watching_; }

  // From now on, a process that inherits a node is found while it is new, at the cost of a look at
  // each new process's parent. Otherwise that waits until a holder lets go, which will do for a
  // client, since it stays with its process until then.
  void follow_heirs() { follows_heirs_ = true; }

  // Lists the `wanted` links, and follows heirs. Each link was still open during this call.
  Result<OpenDevices> find(Time now, const Filter& wanted);

 private:
  const Dir proc_;
  std::mutex mutex_;
  ProcessTable table_;
  Latest<OpenDevices> latest_;
  std::atomic<bool> is_watching_ = false;
  std::atomic<bool> follows_heirs_ = false;
};

}  // namespace zes::sysfs
