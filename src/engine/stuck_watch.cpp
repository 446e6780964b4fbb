#include "engine/stuck_watch.hpp"

#include <algorithm>
#include <cmath>

#include "engine/lateness.hpp"

namespace zes {
namespace {

// A reading and its timestamp, or the firmware's stamps and the clock, differ by up to this.
constexpr double jitter_us = 2000;
// The share of the time by which a streak may leave the clock. Where an engine's counters are
// impossible as they are, more is allowed.
constexpr double close_drift = 0.002;
constexpr double wide_drift = 0.01;
// In a shorter interval, jitter alone can keep a counter from `keeps_pace`.
constexpr double settling_us = 10 * jitter_us;
// A late timestamp is made up for by the next reading, and a pause in true work is not.
constexpr int late_readings_if_stuck = 4;
constexpr double doubt_life_us = 1'000'000;
constexpr double probe_after_us = 500'000;  // far longer than a turn on an engine

}  // namespace

void StuckWatch::restart(std::uint32_t functions) {
  streaks_.clear();
  streaks_.reserve(functions);
  unknown_.reserve(functions);
  first_us_.reset();
}

std::span<const std::uint32_t> StuckWatch::review(const Interval& interval,
                                                  const Probe& is_unwritten,
                                                  std::optional<double>& reset_us) {
  update_streaks(interval);
  for (auto& streak : streaks_) {
    const double age_us = interval.start_us - streak.start_us;
    const bool begins = streak.from_start && age_us == 0;
    const bool grows_long =
        age_us < probe_after_us && age_us + interval.length_us >= probe_after_us;
    if (reset_us && std::abs(streak.start_us - *reset_us) <= lateness_limit_us) streak.stuck = true;
    if (!streak.stuck && (begins || grows_long)) streak.stuck = is_unwritten(streak.function);
    if (streak.stuck) unknown_.push_back(streak.function);
  }
  const auto proven = unknown_.size();
  for (auto& streak : streaks_) {
    if (streak.stuck) continue;
    if (streak.off_clock == 0) {
      weigh(streak, work_of_rivals(streak, interval, std::span{unknown_}.first(proven)), interval);
    }
    if (streak.stuck && !streak.from_start) reset_us = streak.start_us;
    if (streak.stuck || streak.doubted) unknown_.push_back(streak.function);
  }
  return unknown_;
}

// Ends and begins streaks, and leaves in `unknown_` the counters that have just come alive: that
// step holds the jump to their true value.
void StuckWatch::update_streaks(const Interval& interval) {
  double claimed_us = 0;
  for (const double step_us : interval.steps_us) claimed_us += std::max(step_us, 0.0);
  const bool overfull = claimed_us > interval.length_us + lateness_limit_us;

  unknown_.clear();
  std::erase_if(streaks_, [&](Streak& streak) {
    if (goes_on(streak, interval, overfull)) return false;
    // A brief doubt may rest on lumps alone, and must not cost a long interval of true work.
    const bool was_lumps = interval.start_us - streak.start_us < lateness_limit_us &&
                           interval.steps_us[streak.function] >= 0;
    if (streak.stuck || (streak.doubted && !was_lumps)) unknown_.push_back(streak.function);
    return true;
  });

  if (!first_us_) first_us_ = interval.start_us;
  for (std::uint32_t function = 0; function < interval.steps_us.size(); ++function) {
    if (!keeps_pace(interval.steps_us[function], interval.length_us) ||
        std::ranges::find(streaks_, function, &Streak::function) != streaks_.end() ||
        std::ranges::find(unknown_, function) != unknown_.end()) {
      continue;
    }
    Streak streak{.function = function,
                  .from_start = interval.start_us - *first_us_ < settling_us,
                  .start_us = interval.start_us};
    if (goes_on(streak, interval, overfull) && streak.off_clock == 0) streaks_.push_back(streak);
  }
}

// A streak outlives one reading off the clock. A thread that is held up before it takes the time
// would otherwise begin all of a card's streaks anew at one moment, just as a GT reset does.
bool StuckWatch::goes_on(Streak& streak, const Interval& interval, bool overfull) {
  const double step_us = interval.steps_us[streak.function];
  if (step_us < 0) return false;

  const double drift_us =
      (streak.stuck || overfull ? wide_drift : close_drift) * interval.length_us;
  streak.lead_us += step_us - interval.length_us;
  streak.lead_us -= std::clamp(streak.lead_us, -drift_us, drift_us);
  streak.off_clock = std::abs(streak.lead_us) <= jitter_us ? 0 : streak.off_clock + 1;
  return std::abs(streak.lead_us) <= lateness_limit_us &&
         streak.off_clock <= (streak.stuck ? late_readings_if_stuck : 1);
}

// An older streak is no rival: this counter changed its pace meanwhile, so it was written.
double StuckWatch::work_of_rivals(const Streak& streak, const Interval& interval,
                                  std::span<const std::uint32_t> unknown) const {
  double work_us = 0;
  for (std::uint32_t function = 0; function < interval.steps_us.size(); ++function) {
    const auto other = std::ranges::find(streaks_, function, &Streak::function);
    const bool is_older = other != streaks_.end() && other->start_us < streak.start_us;
    const double step_us = interval.steps_us[function];
    if (function != streak.function && !is_older && is_possible_step(step_us, interval.length_us) &&
        std::ranges::find(unknown, function) == unknown.end()) {
      work_us += step_us;
    }
  }
  return work_us;
}

// Early in a streak, a little work of rivals may be a late update for the time before it. One
// larger step of theirs may be a jump. Neither is held against a counter that has been alive. But
// work that comes again is no jump, however long they are idle in between.
void StuckWatch::weigh(Streak& streak, double rivals_us, const Interval& interval) {
  // What the counter fell short of the clock was there for the others to take.
  const double left_us = std::max(0.0, interval.length_us - interval.steps_us[streak.function]);
  streak.rivals_us = std::max(
      0.0, streak.rivals_us + rivals_us - std::max(left_us, close_drift * interval.length_us));
  streak.rivals_idle_us = rivals_us > 0 ? 0 : streak.rivals_idle_us + interval.length_us;
  if (streak.rivals_idle_us >= doubt_life_us && !(streak.doubted && streak.forgiven)) {
    streak.forgiven |= streak.doubted;
    streak.rivals_us = 0;
  }

  const bool impossible = streak.rivals_us > lateness_limit_us;
  const bool telling =
      streak.from_start || impossible || interval.start_us - streak.start_us >= lateness_limit_us;
  streak.stuck = impossible && rivals_us > 0 && (streak.from_start || streak.doubted);
  streak.doubted = streak.rivals_us > jitter_us && (streak.doubted || (rivals_us > 0 && telling));
}

}  // namespace zes
