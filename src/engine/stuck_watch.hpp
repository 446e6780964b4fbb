#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace zes {

// Finds the counters of one engine that only follow the clock.
//
// While a function runs, xe adds the time since the firmware's last write to its counter. If that
// write is from before VFs came or before a GT reset, the counter shows a full load until the next
// one. Functions take turns on an engine, so another's work gives such a counter away.
class StuckWatch {
 public:
  struct Interval {
    std::span<const double> steps_us;  // of each function's raw counter
    double start_us;
    double length_us;
  };

  // Card::is_unwritten, for a function on this engine.
  using Probe = std::function<bool(std::uint32_t function)>;

  // Earlier readings cannot be compared with the next.
  void restart(std::uint32_t functions);

  // Most intervals need no `review`, which this tells from their largest step.
  bool must_review(double largest_step_us, double length_us) const {
    return !first_us_ || !streaks_.empty() || keeps_pace(largest_step_us, length_us);
  }

  // Gives the functions whose steps mean nothing, valid until the next call. A card's engines share
  // `reset_us`, the moment at which a counter that had been alive was last found to have stuck.
  std::span<const std::uint32_t> review(const Interval& interval, const Probe& is_unwritten,
                                        std::optional<double>& reset_us);

 private:
  // A spell in which one counter has run with the clock.
  struct Streak {
    std::uint32_t function = 0;
    bool from_start = false;  // it was never seen to do anything else
    bool stuck = false;       // until it leaves the clock
    bool doubted = false;     // until the others have been idle for a while
    bool forgiven = false;    // a doubt has lapsed, which only the first does
    int off_clock = 0;        // the latest readings, in a row
    double start_us = 0;
    double lead_us = 0;    // over the clock, beyond what drift explains
    double rivals_us = 0;  // that others worked, although it left them no time
    double rivals_idle_us = 0;
  };

  static bool keeps_pace(double step_us, double length_us) { return step_us >= 0.9 * length_us; }
  void update_streaks(const Interval& interval);
  static bool goes_on(Streak& streak, const Interval& interval, bool overfull);
  double work_of_rivals(const Streak& streak, const Interval& interval,
                        std::span<const std::uint32_t> unknown) const;
  static void weigh(Streak& streak, double rivals_us, const Interval& interval);

  std::vector<Streak> streaks_;
  std::vector<std::uint32_t> unknown_;
  std::optional<double> first_us_;  // the start of the first interval since `restart`
};

}  // namespace zes
