#include "backend/sysfs/proc/proc_scan.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <utility>

#include <fmt/core.h>

namespace zes::sysfs {
namespace {

// Work is counted in descriptors, each of which takes a few microseconds.
constexpr double cost_of_process = 3;
constexpr double trivial_cost = 256;  // a host this small is read whole by every call
constexpr double whole_per_second = 1000;
constexpr double due_per_second = 500;
constexpr double most_due_credit = 4000;
constexpr double round_per_second = 50;

constexpr double seconds_to_count_all = 6;
constexpr double shortest_pass_seconds = 0.5;
constexpr double longest_pause_seconds = 2.5;
constexpr double listed_per_second = 1200;  // where each pass lists all processes
constexpr double longest_credited_seconds = 60;
constexpr std::chrono::seconds list_all_period{30};
constexpr std::chrono::milliseconds second_look_delay{1500};

}  // namespace

bool ProcessTable::needs_update(Time now) const {
  const double seconds = seconds_since_update(now);
  return seconds >= pause_seconds() || can_read_all(seconds);
}

ProcessTable::Searched ProcessTable::update(const ProcDir& proc, Time now) {
  return search(proc, now, seconds_since_update(now)).map([&] {
    add_up_cost();
    open_devices_ = list_open_devices();
  });
}

void ProcessTable::mark_stale(std::uint32_t pid) {
  const auto process = std::ranges::lower_bound(processes_, pid, {}, &Process::pid);
  if (process != processes_.end() && process->pid() == pid) process->due = true;
}

ProcessTable::Searched ProcessTable::search(const ProcDir& proc, Time now, double seconds) {
  update_list(proc, now, pids_to_list(proc, now, can_read_all(seconds)));
  add_up_cost();
  if (can_read_all(seconds)) {
    for (auto& process : processes_) {
      if (auto done = read(proc, process, now); !done) return done;
    }
    refreshed_ = now;
    due_credit_ = most_due_credit;
    return {};
  }

  refreshed_ = now;
  due_credit_ = std::min(due_credit_ + seconds * due_per_second, most_due_credit);
  // Where the kernel gives no counts, the round gets the time that they would take.
  round_credit_ = std::min(round_credit_, 0.0) +
                  seconds * (kernel_counts_ ? round_per_second : whole_per_second);
  if (kernel_counts_) compare_counts(proc, seconds);
  return read_due(proc, now).and_then([&] { return read_round(proc, now); });
}

double ProcessTable::seconds_since_update(Time now) const {
  const std::chrono::duration<double> elapsed = now - refreshed_.value_or(now);
  return std::clamp(elapsed.count(), 0.0, longest_credited_seconds);
}

bool ProcessTable::can_read_all(double seconds) const {
  return !refreshed_ || cost_of_all_ <= std::max(trivial_cost, seconds * whole_per_second);
}

OpenDevices ProcessTable::list_open_devices() const {
  OpenDevices found{.sees_all = !some_hidden_, .sees_none = !processes_.empty()};
  for (const auto& process : processes_) {
    for (const auto& link : process.links) found.devices.push_back({process.pid(), link});
    found.sees_all &= !process.denied;
    found.sees_none &= process.denied;
  }
  return found;
}

double ProcessTable::pause_seconds() const {
  if (newest_pids_[0]) return shortest_pass_seconds;
  return std::clamp(static_cast<double>(processes_.size()) / listed_per_second,
                    shortest_pass_seconds, longest_pause_seconds);
}

// Pids rise until they wrap, so new processes are among those handed out lately. The range spans
// two passes, because a process gets its pid a moment before it shows. Listing all finds the rest,
// such as a restored process that chose its pid.
PidRange ProcessTable::pids_to_list(const ProcDir& proc, Time now, bool all) {
  const auto newest = proc.newest_pid();
  const auto previous = std::exchange(newest_pids_[0], newest);
  const auto earlier = std::exchange(newest_pids_[1], previous);
  const bool rising = earlier && earlier <= previous && previous <= newest;
  if (!all && rising && now - listed_all_ < list_all_period) return {*earlier + 1, *newest};
  listed_all_ = now;
  return {};
}

void ProcessTable::update_list(const ProcDir& proc, Time now, PidRange range) {
  some_hidden_ = proc.hides_processes();
  const auto entries = proc.processes(range);
  const auto first = std::ranges::lower_bound(processes_, range.first, {}, &Process::pid);
  const auto end = std::ranges::upper_bound(first, processes_.end(), range.last, {}, &Process::pid);
  std::vector<Process> processes;
  processes.reserve(entries.size());
  auto known = first;
  for (const auto& entry : entries) {
    while (known != end && known->entry.pid < entry.pid) ++known;
    const bool same_pid = known != end && known->entry.pid == entry.pid;
    auto& process =
        same_pid ? processes.emplace_back(std::move(*known++)) : processes.emplace_back();
    // The links stay, since a process also gets a new inode when the kernel trims its caches.
    if (!same_pid || process.entry.inode != entry.inode) {
      process.entry = entry;
      process.due = true;
      has_run(process);  // notes its CPU time
      process.descriptors = process.counted = proc.count_descriptors(entry.pid);
      kernel_counts_ |= process.descriptors > 0;
      if (refreshed_) process.second_look = now + second_look_delay;
    }
  }
  processes_.insert(processes_.erase(first, end), std::move_iterator{processes.begin()},
                    std::move_iterator{processes.end()});
  for (auto& process : processes_) {
    if (!process.second_look || *process.second_look > now) continue;
    process.second_look.reset();
    process.due = true;
  }
}

void ProcessTable::compare_counts(const ProcDir& proc, double seconds) {
  const double share = std::min(seconds / seconds_to_count_all, 1.0);
  auto left = static_cast<std::size_t>(std::ceil(share * static_cast<double>(processes_.size())));
  for (; left > 0; --left) {
    auto& process = next_after(counted_pid_);
    if (process.due || process.descriptors == 0) continue;  // a kernel thread, or not ours to see
    if (!has_run(process)) continue;
    const auto count = proc.count_descriptors(process.pid());
    process.due = std::exchange(process.counted, count) != count;
    process.descriptors = count;
  }
}

// Whether it has run since the last call. If not, it has opened nothing, and its CPU clock
// costs a fraction of a look at /proc. Pids name clocks only if /proc is of our pid namespace.
bool ProcessTable::has_run(Process& process) const {
  const auto cpu_ns = newest_pids_[0] ? cpu_time_ns(process.pid()) : std::nullopt;
  return std::exchange(process.counted_cpu_ns, cpu_ns) != cpu_ns || !cpu_ns;
}

// Smallest first, so that a server with ever-changing sockets holds up nobody.
ProcessTable::Searched ProcessTable::read_due(const ProcDir& proc, Time now) {
  std::vector<Process*> due;
  for (auto& process : processes_) {
    if (process.due) due.push_back(&process);
  }
  std::ranges::sort(due, {}, &Process::descriptors);
  for (auto* process : due) {
    if (cost_of_process + process->descriptors > due_credit_) break;
    if (auto done = read(proc, *process, now); !done) return done;
    due_credit_ = std::max(due_credit_ - cost_of_process - process->descriptors, 0.0);
  }
  return {};
}

// Every other turn goes to the process that is due and has waited longest, however large.
ProcessTable::Searched ProcessTable::read_round(const ProcDir& proc, Time now) {
  bool any_due = true;
  for (auto left = processes_.size(); left > 0 && round_credit_ > 0; --left) {
    due_ones_turn_ = !due_ones_turn_;
    Process* process = nullptr;
    if (due_ones_turn_ && any_due) {
      process = &*std::ranges::min_element(processes_, {}, [](const Process& each) {
        return std::pair{!each.due, each.read_at};
      });
      any_due = process->due;
    }
    if (process == nullptr || !process->due) process = &next_after(round_pid_);
    if (auto done = read(proc, *process, now); !done) return done;
    round_credit_ -= cost_of_process + process->descriptors;
  }
  return {};
}

// A process that has just ended reads as one that holds nothing.
ProcessTable::Searched ProcessTable::read(const ProcDir& proc, Process& process, Time now) {
  auto table = proc.descriptors(process.pid());
  if (table.error == EMFILE || table.error == ENFILE) return tl::unexpected{table.error};
  process.links = std::move(table.links);
  process.descriptors = table.size;
  process.denied = table.error == EACCES || table.error == EPERM;
  process.due = false;
  process.read_at = now;
  return {};
}

// Moves `pid` on to the next process, of which there must be one, and wraps around.
ProcessTable::Process& ProcessTable::next_after(std::uint32_t& pid) {
  auto next = std::ranges::upper_bound(processes_, pid, {}, &Process::pid);
  if (next == processes_.end()) next = processes_.begin();
  pid = next->entry.pid;
  return *next;
}

void ProcessTable::add_up_cost() {
  cost_of_all_ = 0;
  for (const auto& process : processes_) cost_of_all_ += cost_of_process + process.descriptors;
}

Result<OpenDevices> ProcScan::find(Time now, const Filter& wanted) {
  const auto proc = ProcDir::open(proc_);
  if (!proc) return fail(proc.error());
  const auto table = table_at(*proc, now);
  if (!table) return fail(table.error());
  const OpenDevices& all = (*table)->open_devices();
  if (all.sees_none) {
    return fail(Cause::permission, fmt::format("no process in {} may be inspected", proc_.path()),
                "run as root, or with CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH");
  }

  OpenDevices found{.sees_all = all.sees_all};
  std::vector<std::uint32_t> changed;
  for (const auto& open : all.devices) {
    if (!wanted(open.link)) continue;
    if (still_has(proc_, open.pid, open.link)) {
      found.devices.push_back(open);
    } else {
      changed.push_back(open.pid);
    }
  }
  if (!changed.empty()) mark_stale(changed);
  return found;
}

// Two threads may update at once, each its own copy. Both are valid, and the later one is kept.
Result<std::shared_ptr<const ProcessTable>> ProcScan::table_at(const ProcDir& proc, Time now) {
  auto known = table_.get();
  if (!known->needs_update(now)) return known;
  auto table = std::make_shared<ProcessTable>(*known);
  if (auto done = table->update(proc, now); !done) {
    return fail(error_from_errno(done.error(), "the search of " + proc_.path()));
  }
  table_.set(table);
  return table;
}

void ProcScan::mark_stale(const std::vector<std::uint32_t>& pids) {
  const auto table = std::make_shared<ProcessTable>(*table_.get());
  for (const auto pid : pids) table->mark_stale(pid);
  table_.set(table);
}

}  // namespace zes::sysfs
