#include "device/energy_tally.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace zes {
namespace {

// A meter moves in ticks. A pause longer than `brief_pause_us` is believed only if it recurs.
constexpr std::uint64_t brief_pause_us = 100'000;
constexpr std::uint64_t dead_after_us = 2'000'000;
// When a tick came is known only roughly, so a step spans several, or this long.
constexpr std::uint64_t enough_us = 80'000;
// A step may hold this much of the time before it.
constexpr double meter_lag_us = 25'000;

// A meter that stops early in an interval looks like a fall to next to nothing.
bool is_collapse(double watts, double last_watts) {
  constexpr double low_idle_watts = 5;
  return watts < std::min(low_idle_watts, last_watts / 4);
}

// A draw lasts, and a jump does not.
bool is_steady(double watts, double last_watts) { return std::abs(watts - last_watts) < watts / 5; }

}  // namespace

Result<EnergyCount> EnergyTally::post(std::uint64_t raw_microjoules, std::uint64_t now_us) {
  const EnergyCount raw{raw_microjoules, now_us};
  if (!sum_) sum_ = {0, now_us};
  if (!last_move_) {
    step_start_ = raw;
    has_moved_ = false;
  } else if (!find_bounds_) {
    settle(raw, raw.microjoules < step_start_.microjoules ? Verdict::unsound : Verdict::sound);
  } else if (raw.microjoules == last_move_->microjoules) {
    still_us_ = now_us - last_move_->timestamp_us;
    if (still_us_ <= dead_after_us) return *sum_;
    return fail(Cause::unavailable, "the energy meter stands still",
                "see whether a newer kernel or card firmware reads it");
  } else {
    // A step down wraps around, and so is a jump.
    const auto verdict = judge(static_cast<double>(raw.microjoules - step_start_.microjoules),
                               static_cast<double>(now_us - step_start_.timestamp_us));
    settle(raw, ends_a_stall(now_us) ? Verdict::unsound : verdict);
    usual_still_us_ = still_us_ > dead_after_us ? 0 : std::max(still_us_, usual_still_us_ * 3 / 4);
    has_moved_ = true;
  }
  last_move_ = raw;
  still_us_ = 0;
  return *sum_;
}

// A meter that stalled may or may not catch up, so nobody knows what time its next step covers.
// Nor is that known of the first tick, if readings come faster than ticks.
bool EnergyTally::ends_a_stall(std::uint64_t now_us) const {
  if (!has_moved_ && 2 * still_us_ >= now_us - last_move_->timestamp_us) return true;
  return still_us_ > std::min(brief_pause_us + 2 * usual_still_us_, dead_after_us);
}

EnergyTally::Verdict EnergyTally::judge(double microjoules, double elapsed_us) {
  const double watts = microjoules / std::max(elapsed_us, 1.0);
  if (watts > bounds_.likely_watts) bounds_ = find_bounds_();  // they can be raised at any time
  const bool likely = watts <= bounds_.likely_watts;
  if (!likely && microjoules <= bounds_.likely_watts * (elapsed_us + meter_lag_us) &&
      !is_steady(watts, last_watts_)) {
    return Verdict::too_early;
  }
  if (likely && elapsed_us < static_cast<double>(std::min(4 * usual_still_us_, enough_us))) {
    return Verdict::too_early;
  }
  const double last_watts = std::exchange(last_watts_, watts);
  if (watts < least_watts || watts > bounds_.most_watts || is_collapse(watts, last_watts)) {
    return Verdict::unsound;
  }
  return likely || is_steady(watts, last_watts) ? Verdict::sound : Verdict::unsound;
}

void EnergyTally::settle(const EnergyCount& raw, Verdict verdict) {
  if (verdict == Verdict::too_early) return;
  if (verdict == Verdict::sound) {
    sum_->microjoules += raw.microjoules - step_start_.microjoules;
    sum_->timestamp_us += raw.timestamp_us - step_start_.timestamp_us;
  }
  step_start_ = raw;
}

}  // namespace zes
