#pragma once

#include <array>
#include <functional>
#include <mutex>
#include <vector>

#include "backend/backend.hpp"
#include "backend/sysfs/proc/proc_dir.hpp"

namespace zes::sysfs {

struct Holding {
  std::uint32_t pid = 0;
  DeviceLink link;
};

// Which processes hold which device nodes: one for the host, safe from any thread. It reads no
// fdinfo, so it neither wakes a card nor waits for one.
//
// Reading every descriptor of a large host takes over 100 ms, so only the first call does. Later
// ones spend a few milliseconds a second: on new processes, on those whose number of descriptors
// has changed, and on a slow round of all, which finds what the others miss.
class ProcScan {
 public:
  using Filter = std::function<bool(const DeviceLink&)>;

  explicit ProcScan(const Dir& root) : proc_{root / "proc"} {}

  const Dir& dir() const { return proc_; }

  // The `wanted` links, by pid. Each was still open during this call.
  Result<std::vector<Holding>> find(Time now, const Filter& wanted);

  // Whether the last `find` had the right to inspect every process.
  bool sees_all();

 private:
  struct Process {
    ProcessEntry entry;
    std::vector<DeviceLink> links;
    std::uint32_t descriptors = 0;
    std::uint32_t counted = 0;  // by the kernel; a read of our own table sees its folder too
    bool denied = false;
    bool due = true;  // its links are in doubt
    Time read_at;
    std::optional<Time> second_look;  // a new process opens its devices a moment after it starts
  };

  Result<> refresh(const ProcDir& proc, Time now);
  double pause_seconds() const;
  PidRange pids_to_list(const ProcDir& proc, Time now, bool all);
  void update_list(const ProcDir& proc, Time now, PidRange range);
  void compare_counts(const ProcDir& proc, double seconds);
  Result<> read_due(const ProcDir& proc, Time now);
  Result<> read_round(const ProcDir& proc, Time now);
  Result<> read(const ProcDir& proc, Process& process, Time now);
  Process& next_after(std::uint32_t& pid);
  double cost_of_all() const;

  const Dir proc_;
  std::mutex mutex_;
  std::vector<Process> processes_;  // by pid
  std::optional<Time> refreshed_;
  Time listed_all_;
  std::array<std::optional<std::uint32_t>, 2> newest_pids_;  // at the last pass, and the one before
  bool some_hidden_ = false;
  bool kernel_counts_ = false;
  // What may still be spent, in descriptors. A large process leaves the round in debt.
  double due_credit_ = 0;
  double round_credit_ = 0;
  std::uint32_t counted_pid_ = 0;
  std::uint32_t round_pid_ = 0;
  bool due_ones_turn_ = false;
};

}  // namespace zes::sysfs
