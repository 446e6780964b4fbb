#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "backend/sysfs/proc/node_watch.hpp"
#include "backend/sysfs/proc/proc_dir.hpp"
#include "support/clock.hpp"

namespace zes::sysfs {

struct OpenDevice {
  std::uint32_t pid = 0;
  DeviceLink link;
};

struct ProcSight {
  bool sees_all = true;     // every process may be inspected
  bool sees_none = false;   // no process may be inspected
  bool is_watched = false;  // opens and closes of nodes are heard of at once

  bool operator==(const ProcSight&) const = default;
};

// The host's descriptors that are open on device nodes.
struct OpenDevices {
  std::vector<OpenDevice> devices;  // by pid
  ProcSight sight;
};

// Follows which processes hold which device nodes; docs/api.md has the delays.
//
// Reading every descriptor of a large host takes over 100 ms, so only the first update does. Later
// ones read the new processes that may have been born with a node. When the watch tells of an open,
// they search those that have run, and read any whose number of descriptors has changed. A slow
// round of all finds what that misses. Without a watch they read every new process, and the round
// is much faster.
class ProcessTable {
 public:
  explicit ProcessTable(Dir root) : root_{std::move(root)} {}

  // The same object for as long as no link changes and no node is opened or closed. Heirs are
  // also followed if some parent may not be inspected.
  Result<std::shared_ptr<const OpenDevices>> update(Time now, bool follows_heirs);

  // One of its links has gone, so the next update reads it again.
  void mark_stale(std::uint32_t pid, Time now);

 private:
  using Searched = tl::expected<void, int>;  // the errno, if descriptors ran out

  static constexpr double most_due_credit = 4000;
  static constexpr double most_search_credit = 60'000;
  static constexpr std::chrono::milliseconds second_look_delay{1500};

  struct Process {
    std::uint64_t inode = 0;
    std::vector<DeviceLink> links;
    std::uint32_t descriptors = 0;
    std::uint32_t counted = 0;            // the latest number of them that is known
    std::optional<std::uint64_t> cpu_ns;  // just before that count
    bool denied = false;
    bool has_run = false;  // since it was read
    Time read_at;
  };

  bool is_watched() const { return watch_ && watch_->works(); }
  double pause_seconds() const;
  bool can_read_all(double seconds) const;
  Result<> open_proc(Time now);
  PidRange pids_to_list(Time now, bool all);
  void update_list(Time now, bool all);
  void take_second_looks(Time now);
  std::optional<std::uint64_t> cpu_time_of(std::uint32_t pid) const;
  void forget(std::uint32_t pid);
  void compare_count(std::uint32_t pid, Process& process);
  Searched read_all(Time now);
  Searched read_due(Time now);
  Searched read(std::uint32_t pid, Time now);
  double cost_of(std::uint32_t pid) const;
  std::uint32_t next_after(std::uint32_t& pid) const;
  ProcSight sight() const;
  std::shared_ptr<const OpenDevices> list_open_devices() const;

  // Without a watch.
  Searched poll(Time now, double seconds);
  Searched read_round(Time now);

  // With one: process_table_watched.cpp.
  Searched follow_watch(Time now, double seconds, bool follows_heirs);
  void sift_newcomers(Time now, bool follows_heirs);
  bool may_be_heir(std::uint32_t pid) const;
  Searched read_spared(Time now, bool follows_heirs);
  Searched search(Time now);
  void note_changes(std::uint32_t pid, const std::vector<DeviceLink>& before,
                    const std::vector<DeviceLink>& after, Time now);

  Dir root_;
  std::optional<ProcDir> proc_;
  std::optional<NodeWatch> watch_;

  std::map<std::uint32_t, Process> processes_;
  std::set<std::uint32_t> due_;  // their links may be out of date
  // Of this pass. They are due, unless the watch spares them.
  std::vector<std::uint32_t> newcomers_;
  std::set<std::uint32_t> spared_;  // never read, since they were taken to be born without a node
  // A new process opens its devices a moment after it starts.
  std::deque<std::pair<Time, std::uint32_t>> second_looks_;
  std::shared_ptr<const OpenDevices> open_devices_;  // null if it is out of date
  std::optional<Time> updated_;

  Time listed_all_;
  std::size_t added_since_ = 0;  // processes; as many may have ended unnoticed
  std::array<std::optional<std::uint32_t>, 2> newest_pids_;  // at the last pass, and the one before
  bool some_hidden_ = false;
  bool kernel_counts_ = false;
  std::size_t denied_ = 0;  // processes
  double cost_of_all_ = 0;

  std::optional<Time> search_due_;
  bool search_is_repeat_ = false;
  int unexplained_opens_ = 0;
  Time opened_at_;
  Time closed_at_;
  bool has_lost_link_ = false;  // since `spared_` was last empty
  Time spared_due_;

  // How much may still be done: descriptors to read, processes to search, and either in the round.
  double due_credit_ = 0;
  double search_credit_ = 0;
  double round_credit_ = 0;
  std::uint32_t counted_pid_ = 0;
  std::uint32_t round_pid_ = 0;
  bool due_ones_turn_ = false;
};

}  // namespace zes::sysfs
