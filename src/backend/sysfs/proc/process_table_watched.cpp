// How ProcessTable follows a NodeWatch.
#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "backend/sysfs/proc/process_table.hpp"

namespace zes::sysfs {
namespace {

using namespace std::chrono_literals;

// These count processes, each of which takes a system call or two.
constexpr double searched_per_second = 2000;
constexpr double visited_per_second = 10;

constexpr auto longest_unread = 10min;  // for one that runs, and keeps its number of descriptors
// A manager opens a node, and hands it to a process that it starts by way of another.
constexpr auto handover_time = 5s;
constexpr auto spared_pause = 10s;  // between reads of the new processes that were spared

}  // namespace

ProcessTable::Searched ProcessTable::follow_watch(Time now, double seconds, bool follows_heirs) {
  const auto news = watch_->drain();
  if (news.closes > 0 || news.is_incomplete) closed_at_ = now;
  // A node can be closed and opened again under the same number.
  if (news.closes > 0 || news.opens > 0 || news.is_incomplete) open_devices_.reset();
  if (news.opens > 0 || news.is_incomplete) {
    if (!search_due_ || search_is_repeat_) unexplained_opens_ = 0;
    unexplained_opens_ +=
        news.opens - (kernel_counts_ ? news.closes : 0) + (news.is_incomplete ? 1 : 0);
    search_due_ = now;
    search_is_repeat_ = false;
    opened_at_ = now;
  }
  if (now - opened_at_ > handover_time) sift_newcomers(now, follows_heirs);

  round_credit_ = std::min(round_credit_ + seconds * visited_per_second,
                           static_cast<double>(processes_.size()));
  for (; round_credit_ >= 1; --round_credit_) {
    const auto pid = next_after(round_pid_);
    auto& process = processes_.at(pid);
    compare_count(pid, process);
    if (process.has_run && (!kernel_counts_ || now - process.read_at > longest_unread))
      due_.insert(pid);
  }

  search_credit_ = std::min(search_credit_ + seconds * searched_per_second, most_search_credit);
  const bool searches = search_due_ && *search_due_ <= now && search_credit_ > 0;
  if (auto done = searches ? search(now) : read_due(now); !done) return done;

  return read_spared(now, follows_heirs);
}

// One may be the heir of a holder. That matters when a holder lets go, and then they get what
// credit the others can do without.
ProcessTable::Searched ProcessTable::read_spared(Time now, bool follows_heirs) {
  while (!spared_.empty() && (has_lost_link_ || (follows_heirs && now >= spared_due_)) &&
         due_credit_ > most_due_credit / 2) {
    const auto pid = *spared_.rbegin();
    if (auto done = read(pid, now); !done) return done;
    due_credit_ -= cost_of(pid);
    spared_due_ = now + spared_pause;
  }
  if (spared_.empty()) {
    has_lost_link_ = false;
    spared_due_ = now + spared_pause;
  }
  return {};
}

// A new process has a node only if it has opened one, which the watch tells, or has inherited it.
// Most end before they are read.
void ProcessTable::sift_newcomers(Time now, bool follows_heirs) {
  for (const auto pid : newcomers_) {
    if (!watch_->add_namespace(*proc_, pid, now) || (follows_heirs && may_be_heir(pid))) continue;
    due_.erase(pid);
    spared_.insert(pid);
    processes_.at(pid).read_at = now;
  }
}

bool ProcessTable::may_be_heir(std::uint32_t pid) const {
  const auto parent = processes_.find(proc_->parent_of(pid));
  return parent == processes_.end() || due_.contains(parent->first) || parent->second.denied ||
         std::ranges::any_of(parent->second.links, &DeviceLink::may_be_of_gpu);
}

ProcessTable::Searched ProcessTable::search(Time now) {
  watch_->add_new_nodes(*proc_);
  search_credit_ -= static_cast<double>(processes_.size());
  for (auto& [pid, process] : processes_) compare_count(pid, process);
  if (auto done = read_due(now); !done) return done;

  search_due_.reset();
  if (std::exchange(search_is_repeat_, true) || unexplained_opens_ <= 0) return {};
  // One may have closed as many as it opened, or the kernel gives no counts. Or the descriptor is
  // still on its way.
  search_due_ = now + second_look_delay;
  for (const auto& [pid, process] : processes_) {
    if (process.has_run) due_.insert(pid);
  }
  return read_due(now);
}

// A link that is new explains an open, and one that has gone explains a close.
void ProcessTable::note_changes(std::uint32_t pid, const std::vector<DeviceLink>& before,
                                const std::vector<DeviceLink>& after, Time now) {
  const auto is_only_in = [](const DeviceLink& link, const auto& others) {
    return link.may_be_of_gpu() && std::ranges::count(others, link) == 0;
  };
  for (const auto& link : before) {
    if (!is_only_in(link, after)) continue;
    ++unexplained_opens_;
    has_lost_link_ = true;
  }
  for (const auto& link : after) {
    if (!is_only_in(link, before)) continue;
    --unexplained_opens_;
    if (link.device) watch_->add_open_node(root_.path(fmt::format("proc/{}/fd/{}", pid, link.fd)));
    // The devices of a VFIO group are opened next, and without an event.
    if (!link.is_drm() && updated_) second_looks_.emplace_back(now + second_look_delay, pid);
  }
}

}  // namespace zes::sysfs
