#include "backend/sysfs/proc/process_table.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <utility>

// zes-top defines it. It does no work on a GPU, and may have thousands of counters open.
extern "C" [[gnu::weak, gnu::visibility("default")]] const char zes_program_is_no_client;

namespace zes::sysfs {
namespace {

using namespace std::chrono_literals;

// Reading is counted in descriptors, each of which takes a few microseconds.
constexpr double cost_of_process = 3;
constexpr double due_per_second = 500;
constexpr double longest_credited_seconds = 60;
constexpr double watched_pause_seconds = 0.02;

// Without a watch.
constexpr double trivial_cost = 256;  // a host this small is read whole by every call
constexpr double whole_per_second = 1000;
constexpr double round_per_second = 50;
constexpr double seconds_to_count_all = 6;
constexpr double shortest_pause_seconds = 0.5;

// Where the kernel tells no newest pid, each pass lists all processes.
constexpr double listed_per_second = 1200;
constexpr double longest_pause_seconds = 2.5;

}  // namespace

Result<std::shared_ptr<const OpenDevices>> ProcessTable::update(Time now, bool follows_heirs) {
  const std::chrono::duration<double> elapsed = now - updated_.value_or(now);
  const double seconds = std::clamp(elapsed.count(), 0.0, longest_credited_seconds);
  const bool was_watched = is_watched();
  const bool is_whole = !updated_ || (!was_watched && can_read_all(seconds));
  if (!is_whole && open_devices_ && seconds < pause_seconds()) return open_devices_;

  if (auto opened = open_proc(now); !opened) return fail(opened.error());
  due_credit_ = std::min(due_credit_ + seconds * due_per_second, most_due_credit);
  update_list(now, is_whole);
  take_second_looks(now);
  Searched done;
  if (!updated_ || (!is_watched() && can_read_all(seconds))) {
    done = read_all(now);
  } else {
    done = is_watched() ? follow_watch(now, seconds, follows_heirs || denied_ > 0)
                        : poll(now, seconds);
  }
  if (!done) return fail(error_from_errno(done.error(), "the search of " + root_.path("proc")));
  updated_ = now;
  if (!open_devices_ || open_devices_->sight != sight()) open_devices_ = list_open_devices();
  return open_devices_;
}

// If no node was closed, the file lives on in another process.
void ProcessTable::mark_stale(std::uint32_t pid, Time now) {
  if (!processes_.contains(pid)) return;
  if (due_.insert(pid).second && now - closed_at_ > 1s && !search_due_) {
    search_due_ = now;
    search_is_repeat_ = true;
  }
}

double ProcessTable::pause_seconds() const {
  const double listing =
      newest_pids_[0] ? 0 : static_cast<double>(processes_.size()) / listed_per_second;
  return std::clamp(listing, is_watched() ? watched_pause_seconds : shortest_pause_seconds,
                    longest_pause_seconds);
}

bool ProcessTable::can_read_all(double seconds) const {
  return cost_of_all_ <= std::max(trivial_cost, seconds * whole_per_second);
}

// A forked child starts over, with a queue of its own. A tree of files may have been replaced.
Result<> ProcessTable::open_proc(Time now) {
  if (proc_ && proc_->is_procfs() && proc_->is_open()) return {};
  return ProcDir::open(root_ / "proc").map([&](ProcDir&& proc) {
    proc_ = std::move(proc);
    if (!proc_->is_procfs()) return;
    watch_.emplace(root_);
    updated_.reset();
    opened_at_ = closed_at_ = now;
  });
}

ProcessTable::Searched ProcessTable::read_all(Time now) {
  for (auto next = processes_.begin(); next != processes_.end();) {
    if (auto done = read(next++->first, now); !done) return done;
  }
  due_credit_ = most_due_credit;
  search_credit_ = most_search_credit;
  unexplained_opens_ = 0;
  return {};
}

ProcessTable::Searched ProcessTable::poll(Time now, double seconds) {
  // Where the kernel gives no counts, the round gets the time that they would take.
  round_credit_ = std::min(round_credit_, 0.0) +
                  seconds * (kernel_counts_ ? round_per_second : whole_per_second);
  const double share = kernel_counts_ ? std::min(seconds / seconds_to_count_all, 1.0) : 0;
  auto left = static_cast<std::size_t>(std::ceil(share * static_cast<double>(processes_.size())));
  for (; left > 0; --left) {
    const auto pid = next_after(counted_pid_);
    compare_count(pid, processes_.at(pid));
  }
  return read_due(now).and_then([&] { return read_round(now); });
}

// Pids rise until they wrap, so new processes are among those handed out lately. The range spans
// two passes, because a process gets its pid a moment before it shows. Listing all finds the rest,
// such as a restored process that chose its pid, and drops those that have ended.
PidRange ProcessTable::pids_to_list(Time now, bool all) {
  const auto newest = proc_->newest_pid();
  const auto previous = std::exchange(newest_pids_[0], newest);
  const auto earlier = std::exchange(newest_pids_[1], previous ? previous : newest);
  const bool rising = earlier && earlier <= previous && previous <= newest;
  const bool is_stale = now - listed_all_ >= (is_watched() ? 10min : 30s) ||
                        added_since_ > processes_.size() / 4 + 64;
  if (!all && rising && !is_stale) return {*earlier + 1, *newest};
  listed_all_ = now;
  added_since_ = 0;
  some_hidden_ = proc_->hides_processes();
  return {};
}

void ProcessTable::update_list(Time now, bool all) {
  const auto range = pids_to_list(now, all);
  auto entries = proc_->processes(range);
  if (&zes_program_is_no_client != nullptr) {
    std::erase_if(entries,
                  [&](const ProcessEntry& entry) { return entry.pid == proc_->own_pid(); });
  }
  for (auto next = processes_.lower_bound(range.first);
       next != processes_.end() && next->first <= range.last;) {
    const auto pid = next++->first;
    if (!std::ranges::binary_search(entries, pid, {}, &ProcessEntry::pid)) forget(pid);
  }
  newcomers_.clear();
  for (const auto& [pid, inode] : entries) {
    const auto [place, is_new] = processes_.try_emplace(pid);
    auto& process = place->second;
    if (is_new) cost_of_all_ += cost_of_process;
    // The links stay, since a process also gets a new inode when the kernel trims its caches.
    if (std::exchange(process.inode, inode) == inode && !is_new) continue;
    due_.insert(pid);
    process.cpu_ns = cpu_time_of(pid);
    process.counted = proc_->count_descriptors(pid);
    kernel_counts_ |= process.counted > 0;
    if (!updated_) continue;
    second_looks_.emplace_back(now + second_look_delay, pid);
    ++added_since_;
    if (is_new) newcomers_.push_back(pid);
  }
}

// One that was spared needs it only if it has since ended, or made itself a namespace.
void ProcessTable::take_second_looks(Time now) {
  for (; !second_looks_.empty() && second_looks_.front().first <= now; second_looks_.pop_front()) {
    const auto pid = second_looks_.front().second;
    const auto found = processes_.find(pid);
    if (found == processes_.end()) continue;
    auto& process = found->second;
    if (spared_.contains(pid) && is_watched()) {
      const bool has_slept = process.cpu_ns && cpu_time_of(pid) == process.cpu_ns;
      if (!has_slept && !watch_->add_namespace(*proc_, pid, now)) due_.insert(pid);
    } else {
      compare_count(pid, process);
      if (process.has_run) due_.insert(pid);
    }
  }
}

// Pids name clocks only if /proc is of our pid namespace.
std::optional<std::uint64_t> ProcessTable::cpu_time_of(std::uint32_t pid) const {
  return newest_pids_[0] ? cpu_time_ns(pid) : std::nullopt;
}

void ProcessTable::forget(std::uint32_t pid) {
  const auto process = std::move(processes_.extract(pid).mapped());
  cost_of_all_ -= cost_of_process + process.descriptors;
  denied_ -= process.denied ? 1 : 0;
  if (!process.links.empty()) open_devices_.reset();
  has_lost_link_ |= std::ranges::any_of(process.links, &DeviceLink::may_be_of_gpu);
  due_.erase(pid);
  spared_.erase(pid);
}

// One that has not run has opened nothing, and its CPU clock costs a fraction of a look at /proc.
void ProcessTable::compare_count(std::uint32_t pid, Process& process) {
  const auto cpu_ns = cpu_time_of(pid);
  if (std::exchange(process.cpu_ns, cpu_ns) == cpu_ns && cpu_ns) return;
  const auto count = proc_->count_descriptors(pid);
  if (std::exchange(process.counted, count) != count) due_.insert(pid);
  process.has_run |= !kernel_counts_ || count > 0;  // a kernel thread has none
}

// Smallest first, so that a server with ever-changing sockets holds up nobody.
ProcessTable::Searched ProcessTable::read_due(Time now) {
  std::vector<std::pair<double, std::uint32_t>> due;
  due.reserve(due_.size());
  for (const auto pid : due_) {
    const auto& process = processes_.at(pid);
    due.emplace_back(cost_of_process + (kernel_counts_ ? process.counted : process.descriptors),
                     pid);
  }
  std::ranges::sort(due);
  // With a watch no round reads whole, so one that is larger than any credit goes when that is
  // full.
  bool may_overdraw = is_watched() && due_credit_ >= most_due_credit;
  for (const auto& [cost, pid] : due) {
    if (cost > due_credit_ && !std::exchange(may_overdraw, false)) break;
    if (auto done = read(pid, now); !done) return done;
    due_credit_ = std::max(due_credit_ - cost_of(pid), 0.0);
  }
  return {};
}

// Every other turn goes to the process that is due and has waited longest, however large.
ProcessTable::Searched ProcessTable::read_round(Time now) {
  const auto read_at = [&](std::uint32_t pid) { return processes_.at(pid).read_at; };
  for (auto left = processes_.size(); left > 0 && round_credit_ > 0; --left) {
    due_ones_turn_ = !due_ones_turn_;
    const auto pid = due_ones_turn_ && !due_.empty() ? std::ranges::min(due_, {}, read_at)
                                                     : next_after(round_pid_);
    if (auto done = read(pid, now); !done) return done;
    round_credit_ -= cost_of(pid);
  }
  return {};
}

// Of its latest read.
double ProcessTable::cost_of(std::uint32_t pid) const {
  const auto found = processes_.find(pid);
  return cost_of_process + (found == processes_.end() ? 0 : found->second.descriptors);
}

// The watch comes first, so that no open falls between the two.
ProcessTable::Searched ProcessTable::read(std::uint32_t pid, Time now) {
  auto& process = processes_.at(pid);
  if (watch_ && (process.counted > 0 || !kernel_counts_)) watch_->add_namespace(*proc_, pid, now);
  auto table = proc_->descriptors(pid);
  if (table.error == EMFILE || table.error == ENFILE) return tl::unexpected{table.error};
  if (is_watched()) note_changes(pid, process.links, table.links, now);
  if (table.error == ENOENT && proc_->is_procfs()) {
    forget(pid);
    return {};
  }

  // Our own table also holds the descriptor that lists it.
  if (kernel_counts_ && table.error == 0 && pid != proc_->own_pid()) process.counted = table.size;
  const bool denied = table.error == EACCES || table.error == EPERM;
  if (table.links != process.links) open_devices_.reset();
  denied_ = denied_ + (denied ? 1 : 0) - (process.denied ? 1 : 0);
  cost_of_all_ += static_cast<double>(table.size) - process.descriptors;
  process.links = std::move(table.links);
  process.descriptors = table.size;
  process.denied = denied;
  process.has_run = false;
  process.read_at = now;
  due_.erase(pid);
  spared_.erase(pid);
  return {};
}

// Moves `pid` on to the next process, of which there must be one, and wraps around.
std::uint32_t ProcessTable::next_after(std::uint32_t& pid) const {
  const auto next = processes_.upper_bound(pid);
  return pid = (next == processes_.end() ? processes_.begin() : next)->first;
}

// Our own process counts as one that may be inspected, also if it is not listed.
ProcSight ProcessTable::sight() const {
  return {.sees_all = !some_hidden_ && denied_ == 0,
          .sees_none = denied_ > 0 && denied_ == processes_.size() && !proc_->own_pid(),
          .is_watched = is_watched()};
}

std::shared_ptr<const OpenDevices> ProcessTable::list_open_devices() const {
  OpenDevices found{.sight = sight()};
  for (const auto& [pid, process] : processes_) {
    for (const auto& link : process.links) found.devices.push_back({pid, link});
  }
  return std::make_shared<const OpenDevices>(std::move(found));
}

}  // namespace zes::sysfs
