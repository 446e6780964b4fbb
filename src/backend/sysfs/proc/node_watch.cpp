#include "backend/sysfs/proc/node_watch.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "support/card.hpp"
#include "support/log.hpp"

namespace zes::sysfs {
namespace {

constexpr std::array watched_folders{"dev", "dev/dri", "dev/vfio", "dev/vfio/devices"};
constexpr std::uint32_t making_events = IN_CREATE | IN_MOVED_TO;
constexpr std::uint32_t using_events = IN_OPEN | IN_CLOSE;

// A tenant decides what is in its folders, and how often that is opened.
constexpr int most_nodes_in_a_folder = 256;
constexpr int most_reads_of_events = 64;

// A runtime fills a container's /dev just after it has made the namespace.
constexpr std::chrono::seconds namespace_set_up_time{5};

// It asks no server.
std::pair<unsigned, unsigned> file_system_of(int folder, const char* name) {
  struct statx status {};
  ::statx(folder, name, AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &status);
  return {status.stx_dev_major, status.stx_dev_minor};
}

// The kernel merges an event into an equal one before it. A DRM node is watched both through its
// folder and by itself, so that its events come in pairs, and two opens never look like one.
class EventTally {
 public:
  // Whether a node or a folder of nodes was made.
  bool add(int watch, std::uint32_t mask, std::string_view name) {
    const bool is_twin = name.empty() && std::exchange(named_mask_, 0) == mask;
    if (!name.empty()) named_mask_ = mask;
    news.is_incomplete |= (mask & IN_Q_OVERFLOW) != 0;
    if ((mask & making_events) != 0) {
      return name == "dri" || name == "vfio" || name == "devices" || is_drm_node_name(name);
    }
    if ((mask & IN_ISDIR) != 0) return false;
    if (!is_twin) {
      news.opens += (mask & IN_OPEN) != 0 ? 1 : 0;
      news.closes += (mask & IN_CLOSE) != 0 ? 1 : 0;
    } else if (std::exchange(just_opened_, mask == IN_OPEN ? watch : 0) == watch &&
               mask == IN_CLOSE_NOWRITE) {
      --news.opens;
      --news.closes;
    }
    return false;
  }

  NodeWatch::News news;

 private:
  std::uint32_t named_mask_ = 0;  // of the event before, if it came through a folder
  int just_opened_ = 0;           // the watch of the last pair, if that was an open
};

}  // namespace

NodeWatch::NodeWatch(Dir root)
    : root_{std::move(root)}, queue_{UniqueFd{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)}} {
  add_host();
}

NodeWatch::News NodeWatch::drain() {
  EventTally tally;
  alignas(inotify_event) std::array<char, 4096> buffer;
  for (int reads = 0; works(); ++reads) {
    tally.news.is_incomplete |= reads == most_reads_of_events;
    if (reads == most_reads_of_events) break;
    const auto bytes = ::read(queue_.get(), buffer.data(), buffer.size());
    for (ssize_t at = 0; at < bytes;) {
      const auto* event = reinterpret_cast<const inotify_event*>(buffer.data() + at);
      at += static_cast<ssize_t>(sizeof *event + event->len);
      const bool is_made = tally.add(event->wd, event->mask, event->len > 0 ? event->name : "");
      has_new_nodes_ |= is_made || (event->mask & IN_Q_OVERFLOW) != 0;
      tally.news.is_incomplete |= is_made;
    }
    if (bytes < std::ssize(buffer) / 2) break;  // there was room for more
  }
  return tally.news;
}

bool NodeWatch::add_namespace(const ProcDir& proc, std::uint32_t pid, Time now) {
  const auto name = works() ? proc.mount_namespace(pid) : "";
  if (name.empty()) return false;
  auto& known = namespaces_[name];
  const bool was_seen = known.pid != 0;
  // All that the first search finds has the same time, and needs no second look.
  if (was_seen && known.first_seen == now) return false;
  const bool lasts =
      was_seen && (known.pid == pid || known.pid == 1 || proc.mount_namespace(known.pid) == name);
  if (lasts && now - known.first_seen > namespace_set_up_time) return true;
  if (!lasts) known = {pid, now};
  add_root(proc.root_of(pid));
  if (namespaces_.size() > 2 * lasting_namespaces_ + 64) forget_ended(proc);
  return false;
}

void NodeWatch::add_open_node(const std::string& path) { add(path, using_events); }

void NodeWatch::add_new_nodes(const ProcDir& proc) {
  if (!std::exchange(has_new_nodes_, false)) return;
  add_host();
  forget_ended(proc);
  for (const auto& [name, known] : namespaces_) add_root(proc.root_of(known.pid));
}

void NodeWatch::add_host() {
  for (const auto* name : watched_folders) add_folder(root_ / name, name);
}

// A lookup in a stranger's root could hang on a dead mount, so only what the kernel has cached is
// taken there. It has all of a tmpfs cached, which every runtime makes /dev of.
void NodeWatch::add_root(const UniqueFd& root) {
  const bool is_ours = root && file_system_of(root.get(), "") == file_system_of(AT_FDCWD, "/");
  for (const auto* name : watched_folders) {
    if (!root || !works()) return;
    const auto folder =
        pin_path(root.get(), name, RESOLVE_NO_SYMLINKS | (is_ours ? 0U : RESOLVE_CACHED));
    // Before Linux 5.12, or under a filter, no container could be watched.
    const int code = folder ? 0 : folder.error().error_number;
    if (code == ENOSYS || code == EINVAL || code == EPERM) queue_ = {};
    struct statfs status {};
    if (folder && ::fstatfs(folder->get(), &status) == 0 && status.f_type == TMPFS_MAGIC) {
      add_folder(Dir::root("/proc/self/fd") / std::to_string(folder->get()), name);
    }
  }
}

void NodeWatch::add_folder(const Dir& folder, std::string_view name) {
  add(folder.path(), IN_ONLYDIR | making_events | (name == "dev" ? 0 : using_events));
  if (name != "dev/dri") return;
  int room = most_nodes_in_a_folder;
  for (const auto& node : folder.list().value_or(std::vector<std::string>{})) {
    if (is_drm_node_name(node) && room-- > 0) add(folder.path(node), using_events | IN_DONT_FOLLOW);
  }
}

// What is missing or may not be read is left to the round.
void NodeWatch::add(const std::string& path, std::uint32_t events) {
  if (!works() || ::inotify_add_watch(queue_.get(), path.c_str(), events) >= 0) return;
  if (errno != ENOSPC && errno != ENOMEM && errno != EPERM && errno != ENOSYS) return;
  log::info(describe(error_from_errno(errno, "polling for clients, with no watch on " + path)));
  queue_ = {};
}

void NodeWatch::forget_ended(const ProcDir& proc) {
  std::erase_if(namespaces_, [&](const auto& entry) {
    return proc.mount_namespace(entry.second.pid) != entry.first;
  });
  lasting_namespaces_ = namespaces_.size();
}

}  // namespace zes::sysfs
