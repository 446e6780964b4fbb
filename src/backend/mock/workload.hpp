#pragma once

#include <cstdint>
#include <vector>

#include "backend/mock/scenario.hpp"

namespace zes::mock {

// The work that a card truly does, before any counter reports it. No call takes a time earlier
// than that of the latest change.
class Workload {
 public:
  Workload(std::size_t engines, std::uint32_t vfs) : tracks_(engines * max_functions), vfs_{vfs} {}

  std::uint32_t vfs() const { return vfs_; }

  void set_load(const SetLoad& change, Duration at);
  void set_vfs(std::uint32_t vfs, Duration at);
  // While it is paused, no function works.
  void set_paused(bool paused, Duration at);
  // `total` is all the time of the function's jobs. Call it before a pause begins or ends.
  void count_jobs(std::size_t engine, std::uint32_t function, Duration total);

  double percent(std::size_t engine, std::uint32_t function, Duration at) const;

  // Since the scenario began. It does not depend on how often it is called.
  long double busy_ns(std::size_t engine, std::uint32_t function, Duration at) const;

 private:
  struct Track {
    Load load;
    Duration since{};
    long double earlier_ns = 0;
    Duration jobs{};  // the latest total
  };

  bool works(std::uint32_t function) const { return !paused_ && function <= vfs_; }
  Track& close_period(std::size_t engine, std::uint32_t function, Duration at);

  std::vector<Track> tracks_;  // at [engine * max_functions + function]
  std::uint32_t vfs_;
  bool paused_ = false;
};

}  // namespace zes::mock
