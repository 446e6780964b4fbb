#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

#include "backend/sysfs/dir.hpp"
#include "support/clock.hpp"
#include "support/fork.hpp"

namespace zes::sysfs {

// A number that moves whenever a PCI function comes, goes, or changes its driver or its VFs, and
// once a minute besides. It is empty where that cannot be known.
using PciEpoch = std::optional<std::uint64_t>;

inline bool is_same_epoch(PciEpoch one, PciEpoch other) { return one && one == other; }

// The kernel's word of such changes. In a tree of files, inotify stands in for it. Safe from any
// thread.
class PciUevents {
 public:
  explicit PciUevents(Dir root) : root_{std::move(root)} {}

  // Ask before looking at sysfs, so that no change falls between the two. It is empty for the first
  // 50 ms, and in a user namespace, which gets no uevents.
  PciEpoch epoch(Time now);

 private:
  void open();
  UniqueFd open_socket() const;
  bool drain() const;
  bool watch_tree() const;

  const Dir root_;
  std::mutex mutex_;
  OwnFd queue_;
  std::optional<Time> first_asked_;
  bool is_refused_ = false;
  bool is_tree_ = false;
  bool hears_all_ = false;
  std::uint64_t epoch_ = 0;
  Time round_due_;
};

}  // namespace zes::sysfs
