#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

namespace zes {

// The sum of a counter's steps. It never falls, whatever the counter does. The first value is only
// a starting point, and each post gives the step that it added.
class StepSum {
 public:
  static constexpr auto any_step = std::numeric_limits<std::uint64_t>::max();

  // One that starts at its first value instead of at 0.
  static StepSum from_first_value() {
    StepSum sum;
    sum.adopts_value_ = true;
    return sum;
  }

  // For a running total: a fall adds nothing, and a step above `max_step` is cut to that.
  std::uint64_t post(std::uint64_t value, std::uint64_t max_step = any_step) {
    const auto last = take(value);
    return add(value > last ? std::min(value - last, max_step) : 0);
  }

  // For a hardware counter, which may wrap: a step above `max_step` is a reset or a jump, and adds
  // nothing.
  std::uint64_t post_wrapping(std::uint64_t value, double max_step) {
    const auto step = value - take(value);
    return add(static_cast<double>(step) <= max_step ? step : 0);
  }

  // The next value is only a starting point.
  void restart() { last_.reset(); }

  std::uint64_t sum() const { return sum_; }

 private:
  // Gives the value before.
  std::uint64_t take(std::uint64_t value) {
    if (std::exchange(adopts_value_, false)) sum_ = value;
    return std::exchange(last_, value).value_or(value);
  }

  std::uint64_t add(std::uint64_t step) {
    step = std::min(step, any_step - sum_);
    sum_ += step;
    return step;
  }

  std::optional<std::uint64_t> last_;
  std::uint64_t sum_ = 0;
  bool adopts_value_ = false;
};

}  // namespace zes
