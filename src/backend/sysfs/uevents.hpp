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

  // Opens the queue, from 50 ms after the first call on. A user namespace gets none.
  void listen(Time now);

  // Empty without the queue. Ask before looking at sysfs, so that no change falls between the two.
  PciEpoch epoch(Time now);

 private:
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
