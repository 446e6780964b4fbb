#pragma once

#include <optional>

#include "backend/sysfs/dir.hpp"
#include "support/clock.hpp"
#include "support/fork.hpp"

namespace zes::sysfs {

// The kernel's word that a PCI function came, went, or changed its driver or its VFs. In a tree
// of files, inotify stands in for it.
class PciUevents {
 public:
  explicit PciUevents(Dir root) : root_{std::move(root)} {}

  // Whether it is sure that none did since the last call. It never is in a user namespace, which
  // gets no uevents, nor at the first two calls or twice a minute.
  bool were_quiet(Time now);

 private:
  UniqueFd open_socket() const;
  bool watch_tree() const;

  Dir root_;
  OwnFd queue_;
  bool is_tree_ = false;
  std::optional<Time> round_due_;
  bool is_refused_ = false;
};

}  // namespace zes::sysfs
