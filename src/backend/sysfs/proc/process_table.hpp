#pragma once

#include <array>
#include <vector>

#include "backend/backend.hpp"
#include "backend/sysfs/proc/proc_dir.hpp"

namespace zes::sysfs {

struct Holding {
  std::uint32_t pid = 0;
  DeviceLink link;
};

// What is known of the host's descriptors after one search.
struct Sighting {
  std::vector<Holding> holdings;  // by pid
  bool sees_all = true;           // every process may be inspected
  bool sees_none = false;
};

// Follows which processes hold which device nodes.
//
// Reading every descriptor of a large host takes over 100 ms, so only the first update does. Later
// ones spend a few milliseconds a second: on new processes, on those whose number of descriptors
// has changed, and on a slow round of all, which finds what the others miss.
class ProcessTable {
 public:
  const Sighting& sighting() const { return sighting_; }

  bool needs_update(Time now) const;
  Result<> update(const ProcDir& proc, Time now);

  // Has the next search read that process again.
  void doubt(std::uint32_t pid);

 private:
  struct Process {
    ProcessEntry entry;
    std::vector<DeviceLink> links;
    std::uint32_t descriptors = 0;
    std::uint32_t counted = 0;  // by the kernel; a read of our own table sees its folder too
    std::optional<std::uint64_t> counted_cpu_ns;  // its CPU time just before that count
    bool denied = false;
    bool due = true;  // its links are in doubt
    Time read_at;
    std::optional<Time> second_look;  // a new process opens its devices a moment after it starts

    std::uint32_t pid() const { return entry.pid; }
  };

  Result<> search(const ProcDir& proc, Time now, double seconds);
  double seconds_since_update(Time now) const;
  bool all_fits(double seconds) const;
  Sighting summary() const;
  double pause_seconds() const;
  PidRange pids_to_list(const ProcDir& proc, Time now, bool all);
  void update_list(const ProcDir& proc, Time now, PidRange range);
  void compare_counts(const ProcDir& proc, double seconds);
  bool has_run(Process& process) const;
  Result<> read_due(const ProcDir& proc, Time now);
  Result<> read_round(const ProcDir& proc, Time now);
  static Result<> read(const ProcDir& proc, Process& process, Time now);
  Process& next_after(std::uint32_t& pid);
  void add_up_cost();

  std::vector<Process> processes_;  // by pid
  Sighting sighting_;
  double cost_of_all_ = 0;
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
