#include "backend/mock/workload.hpp"

#include <algorithm>
#include <utility>

namespace zes::mock {

void Workload::set_load(const SetLoad& change, Duration at) {
  close_period(change.engine, change.function, at).load = change.load;
}

void Workload::set_vfs(std::uint32_t vfs, Duration at) {
  for (std::size_t engine = 0; engine < tracks_.size() / max_functions; ++engine) {
    for (auto vf = std::min(vfs, vfs_) + 1; vf <= std::max(vfs, vfs_); ++vf)
      close_period(engine, vf, at);
  }
  vfs_ = vfs;
}

void Workload::set_paused(bool paused, Duration at) {
  if (paused == paused_) return;
  for (std::size_t engine = 0; engine < tracks_.size() / max_functions; ++engine) {
    for (std::uint32_t function = 0; function <= vfs_; ++function)
      close_period(engine, function, at);
  }
  paused_ = paused;
}

void Workload::count_jobs(std::size_t engine, std::uint32_t function, Duration total) {
  auto& track = tracks_[engine * max_functions + function];
  const auto gained = total - std::exchange(track.jobs, total);
  if (!paused_) track.earlier_ns += static_cast<long double>(gained.count());
}

double Workload::percent(std::size_t engine, std::uint32_t function, Duration at) const {
  return works(function) ? tracks_[engine * max_functions + function].load.percent_at(at) : 0;
}

long double Workload::busy_ns(std::size_t engine, std::uint32_t function, Duration at) const {
  const auto& track = tracks_[engine * max_functions + function];
  if (!works(function) || track.load.percent == 0) return track.earlier_ns;
  return track.earlier_ns + track.load.busy_ns(track.since, at);
}

Workload::Track& Workload::close_period(std::size_t engine, std::uint32_t function, Duration at) {
  auto& track = tracks_[engine * max_functions + function];
  track.earlier_ns = busy_ns(engine, function, at);
  track.since = at;
  return track;
}

}  // namespace zes::mock
