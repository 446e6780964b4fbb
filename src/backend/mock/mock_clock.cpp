#include "backend/mock/mock_clock.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace zes::mock {
namespace {

constexpr std::int64_t manual_flag = std::int64_t{1} << 62;

bool is_manual(std::int64_t state) { return (state & manual_flag) != 0; }
Duration elapsed_in(std::int64_t state) { return Duration{state & ~manual_flag}; }

Result<> check_step(std::int64_t state, Duration step) {
  if (!is_manual(state)) {
    return fail(Cause::invalid, "the clock is real",
                "call zesMockUseManualClock first, or put clock = \"manual\" in the scenario");
  }
  if (step <= longest_run - elapsed_in(state)) return {};
  return fail(Cause::invalid, fmt::format("the clock ends at {} s", longest_run.count()));
}

}  // namespace

MockClock::MockClock(bool manual)
    : start_{manual ? Time{std::chrono::seconds{1}} : Clock::now()},
      state_{manual ? manual_flag : 0} {}

Duration MockClock::elapsed() const {
  auto state = state_.load();
  while (!is_manual(state)) {
    const auto real = std::max(elapsed_in(state), Duration{Clock::now() - start_});
    if (state_.compare_exchange_weak(state, real.count())) return real;
  }
  return elapsed_in(state);
}

void MockClock::stop() {
  elapsed();
  state_ |= manual_flag;
  ++changes_;
}

bool MockClock::manual() const { return is_manual(state_); }

Result<> MockClock::check_advance(Duration step) const { return check_step(state_, step); }

Result<> MockClock::advance(Duration step) {
  auto state = state_.load();
  do {
    if (auto possible = check_step(state, step); !possible) return possible;
  } while (!state_.compare_exchange_weak(state, state + step.count()));
  ++changes_;
  return {};
}

void MockClock::advance_to(Duration time) {
  auto state = state_.load();
  while (elapsed_in(state) < time &&
         !state_.compare_exchange_weak(state, time.count() | manual_flag)) {
  }
  ++changes_;
}

}  // namespace zes::mock
