#include "backend/mock/jobs/timetable.hpp"

#include <algorithm>

namespace zes::mock {

Timetable::Timetable(std::span<const PlannedJob> jobs) : jobs_{jobs}, states_(jobs.size()) {
  for (std::size_t plan = 0; plan < jobs.size(); ++plan) {
    if (const auto parent = jobs[plan].parent) {
      states_[*parent].children.push_back(plan);
    } else {
      states_[plan] = {.due = jobs[plan].repetition.start, .left = jobs[plan].repetition.count};
      schedule_next(plan, {});
    }
  }
}

std::optional<Timetable::Launch> Timetable::take_due(Duration now) {
  if (next_event() > now) return std::nullopt;
  const auto plan = agenda_.begin()->second;
  agenda_.erase(agenda_.begin());
  return Launch{plan, states_[plan].due, !jobs_[plan].parent && !states_[plan].follows};
}

void Timetable::launched(std::size_t plan, Handle job) {
  auto& state = states_[plan];
  state.job = job;
  state.due += period(plan);
  --state.left;
}

void Timetable::resume(Duration now) {
  for (std::size_t plan = 0; plan < states_.size(); ++plan) {
    auto& state = states_[plan];
    if (!std::exchange(state.suspended, false)) continue;
    if (const auto step = period(plan); step != Duration{}) {
      const auto missed = (now - state.due + step - Duration{1}) / step;
      state.due += missed * step;
      state.left -= std::min<std::uint64_t>(missed, state.left);
    }
    const bool missed_only_launch = jobs_[plan].repetition.count == 1 && state.due < now;
    if (jobs_[plan].parent || missed_only_launch) state.left = 0;
    state.follows = false;
    schedule_next(plan, now);
  }
}

void Timetable::finished(std::size_t plan, bool succeeded, Duration now) {
  states_[plan].job = 0;
  states_[plan].follows = period(plan) == Duration{};
  schedule_next(plan, now);
  if (!succeeded) return;
  for (const auto child : states_[plan].children) {
    auto& state = states_[child];
    if (state.left++ == 0 && state.job == 0) schedule_next(child, now);
  }
}

Duration Timetable::period(std::size_t plan) const {
  return jobs_[plan].parent ? Duration{} : jobs_[plan].repetition.period;
}

void Timetable::schedule_next(std::size_t plan, Duration now) {
  auto& state = states_[plan];
  if (period(plan) == Duration{}) state.due = std::max(state.due, now);
  const bool over = !jobs_[plan].parent && state.due >= jobs_[plan].repetition.until;
  if (state.left > 0 && !over) agenda_.emplace(std::max(state.due, now), plan);
}

}  // namespace zes::mock
