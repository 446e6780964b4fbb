#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "support/card.hpp"
#include "support/unique_fd.hpp"

namespace zes::top {

// The process that made a connection, as the kernel tells it when it is accepted.
class Peer {
 public:
  // Fails if it has ended, or if the kernel cannot tell it from a later process with its pid. One
  // that is out of sight, as in an outer pid namespace, holds nothing.
  static Result<Peer> of(const UniqueFd& socket);

  // Readable once it has ended, after which its pid may be another's.
  const UniqueFd& pidfd() const { return pidfd_; }

  bool is_among(std::span<const Holder> holders) const;

  // The groups that it is in, from the widest to itself: its cgroups, its user and its pid.
  const std::vector<std::string>& groups() const { return groups_; }

 private:
  UniqueFd pidfd_;
  std::uint32_t pid_ = 0;
  std::uint64_t start_ticks_ = 0;
  std::string cgroups_;
  std::vector<std::string> groups_;
};

// Which connection must go when there are too many, given the groups of each, oldest first. It is
// the newest one in the largest group at each level, so a crowd only ever displaces its own.
std::size_t most_crowded(std::span<const std::vector<std::string>> groups);

}  // namespace zes::top
