#pragma once

#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "backend/mock/jobs/job.hpp"
#include "backend/mock/jobs/spec.hpp"

namespace zes::mock {

// When a scenario's jobs are launched. Each has one launch under way at most, and a backlog is only
// a number, so a starved function costs no memory. A plan is an index into `jobs`.
class Timetable {
 public:
  explicit Timetable(std::span<const PlannedJob> jobs);

  struct Launch {
    std::size_t plan;
    Duration due;    // earlier than now after a backlog
    bool from_host;  // else by its parent, or queued while the one before it ran
  };

  Duration next_event() const { return agenda_.empty() ? never : agenda_.begin()->first; }

  // Answer each with `launched` or `suspend`.
  std::optional<Launch> take_due(Duration now);
  void launched(std::size_t plan, Handle job);
  void suspend(std::size_t plan) { states_[plan].suspended = true; }

  // Tries the suspended ones again. What they missed is lost, but back-to-back ones carry on.
  void resume(Duration now);

  void finished(std::size_t plan, bool succeeded, Duration now);

  // The plan's launch that is under way, or 0.
  Handle under_way(std::size_t plan) const { return states_[plan].job; }

 private:
  struct State {
    Duration due{};
    std::uint64_t left = 0;  // launches
    Handle job = 0;
    bool follows = false;  // its next launch is back to back with the last
    bool suspended = false;
    std::vector<std::size_t> children;
  };

  Duration period(std::size_t plan) const;
  void schedule_next(std::size_t plan, Duration now);

  std::span<const PlannedJob> jobs_;
  std::vector<State> states_;
  std::set<std::pair<Duration, std::size_t>> agenda_;
};

}  // namespace zes::mock
