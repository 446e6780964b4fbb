#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>

#include "backend/backend.hpp"
#include "support/clock.hpp"

namespace zes::mock {

// Time since the scenario began, or a length of time.
using Duration = std::chrono::nanoseconds;

// Keeps every sum of times far inside 64 bits of nanoseconds.
inline constexpr std::chrono::seconds longest_run{1'000'000'000};

// A length over `longest_run` stays over it, but cannot overflow.
inline Duration from_us(std::uint64_t microseconds) {
  constexpr std::uint64_t too_long = std::chrono::microseconds{longest_run}.count() + 1;
  return std::chrono::microseconds{std::min(microseconds, too_long)};
}

// The one clock of all simulated cards: real until it is stopped, and manual from then on. It is
// safe from any thread, takes no lock, and never goes back.
class MockClock {
 public:
  // A clock that is manual from the start begins at 1 s, so that runs repeat exactly.
  explicit MockClock(bool manual);

  Duration elapsed() const;
  Time to_time(Duration elapsed) const { return start_ + elapsed; }

  // Moves with every `stop` and `advance`.
  std::uint64_t changes() const { return changes_; }

  void stop();
  bool manual() const;

  Result<> check_advance(Duration step) const;
  Result<> advance(Duration step);
  // The clock must be manual. It stays where it is if `time` has passed.
  void advance_to(Duration time);

 private:
  const Time start_;
  // The latest elapsed nanoseconds that anyone saw, and the manual flag. They share a word so that
  // `stop` cannot freeze a time older than one that another thread has just been given.
  mutable std::atomic<std::int64_t> state_;
  std::atomic<std::uint64_t> changes_ = 0;
};

}  // namespace zes::mock
