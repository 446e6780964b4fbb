#pragma once

#include <array>
#include <functional>
#include <vector>

#include "backend/backend.hpp"
#include "backend/sysfs/proc/proc_dir.hpp"
#include "support/latest.hpp"

namespace zes::sysfs {

struct OpenDevice {
  std::uint32_t pid = 0;
  DeviceLink link;
};

// The host's descriptors that are open on device nodes, as of one search.
struct OpenDevices {
  std::vector<OpenDevice> devices;  // by pid
  bool sees_all = true;             // every process may be inspected
  bool sees_none = false;           // no process may be inspected
};

// Follows which processes hold which device nodes.
//
// Reading every descriptor of a large host takes over 100 ms, so only the first update does. Later
// ones spend a few milliseconds a second: on new processes, on those whose number of descriptors
// has changed, and on a slow round of all, which finds what the others miss.
class ProcessTable {
 public:
  using Searched = tl::expected<void, int>;  // the errno, if descriptors ran out

  const OpenDevices& open_devices() const { return open_devices_; }

  bool needs_update(Time now) const;
  Searched update(const ProcDir& proc, Time now);

  // Has the next search read that process again.
  void mark_stale(std::uint32_t pid);

 private:
  struct Process {
    ProcessEntry entry;
    std::vector<DeviceLink> links;
    std::uint32_t descriptors = 0;
    std::uint32_t counted = 0;  // the kernel's count, which lacks the descriptor of our own listing
    std::optional<std::uint64_t> counted_cpu_ns;  // its CPU time just before that count
    bool denied = false;
    bool due = true;  // its links may be out of date
    Time read_at;
    std::optional<Time> second_look;  // a new process opens its devices a moment after it starts

    std::uint32_t pid() const { return entry.pid; }
  };

  Searched search(const ProcDir& proc, Time now, double seconds);
  double seconds_since_update(Time now) const;
  bool can_read_all(double seconds) const;
  OpenDevices list_open_devices() const;
  double pause_seconds() const;
  PidRange pids_to_list(const ProcDir& proc, Time now, bool all);
  void update_list(const ProcDir& proc, Time now, PidRange range);
  void compare_counts(const ProcDir& proc, double seconds);
  bool has_run(Process& process) const;
  Searched read_due(const ProcDir& proc, Time now);
  Searched read_round(const ProcDir& proc, Time now);
  static Searched read(const ProcDir& proc, Process& process, Time now);
  Process& next_after(std::uint32_t& pid);
  void add_up_cost();

  std::vector<Process> processes_;  // by pid
  OpenDevices open_devices_;
  double cost_of_all_ = 0;
  std::optional<Time> refreshed_;
  Time listed_all_;
  std::array<std::optional<std::uint32_t>, 2> newest_pids_;  // at the last pass, and the one before
  bool some_hidden_ = false;
  bool kernel_counts_ = false;
  // How many descriptors may still be read. A large process takes the round below 0.
  double due_credit_ = 0;
  double round_credit_ = 0;
  std::uint32_t counted_pid_ = 0;
  std::uint32_t round_pid_ = 0;
  bool due_ones_turn_ = false;
};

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

  // Lists the `wanted` links. Each was still open during this call.
  Result<OpenDevices> find(Time now, const Filter& wanted);

 private:
  Result<std::shared_ptr<const ProcessTable>> table_at(const ProcDir& proc, Time now);
  void mark_stale(const std::vector<std::uint32_t>& pids);

  const Dir proc_;
  Latest<ProcessTable> table_;
};

}  // namespace zes::sysfs
