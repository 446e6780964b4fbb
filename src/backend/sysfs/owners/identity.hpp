#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "backend/sysfs/dir.hpp"
#include "support/card.hpp"
#include "support/clock.hpp"

namespace zes::sysfs {

struct Identity {
  Owner owner;
  Holder holder;
  // It is pid 1 or a seat manager, which keep descriptors for others.
  bool only_keeps = false;
  Time check_due;  // until then, `Identities` gives the same for this process
};

// Whose each process is; docs/billing.md has the rules. A known one costs one system call.
class Identities {
 public:
  explicit Identities(Dir root) : root_{std::move(root)} {}

  // `holds_vfio`: it is seen to have a VFIO device, as a VM without a cgroup of its own must.
  // The pointer is valid until the next call.
  Result<const Identity*> of(std::uint32_t pid, Time now, bool holds_vfio = false);

  // For a caller who is sure that the pid has not been reused. Null if `of` must be asked.
  const Identity* of_same_process(std::uint32_t pid, Time now);

 private:
  struct Known {
    std::optional<std::uint64_t> inode;  // procfs makes new ones for each process
    bool holds_vfio = false;
    std::string stamp;  // what an exec or a move changes
    Identity identity;
    Time first_seen;
    Time last_seen;
    Time naming_due;  // the host's files can change too
  };

  Result<> check(Known& known, std::uint32_t pid, Time now) const;

  Dir root_;
  std::map<std::uint32_t, Known> known_;
  Time pruned_;
};

}  // namespace zes::sysfs
