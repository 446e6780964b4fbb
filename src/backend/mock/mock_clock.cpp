#include "backend/mock/mock_clock.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace zes::mock {
namespace {

constexpr std::int64_t manual_flag = std::int64_t{1} << 62;

bool is_manual(std::int64_t state) { return (state & manual_flag) != 0; }
Duration elapsed_in(std::int64_t state) { return Duration{state & ~manual_flag}; }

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

Result<> MockClock::advance(std::uint64_t microseconds) {
  using std::chrono::floor;
  auto state = state_.load();
  if (!is_manual(state)) {
    return fail(Cause::invalid, "the clock is real",
                "call zesMockUseManualClock first, or put clock = \"manual\" in the scenario");
  }
  std::int64_t next = 0;
  do {
    const auto room = floor<std::chrono::microseconds>(longest_run - elapsed_in(state));
    if (std::cmp_greater(microseconds, room.count())) {
      return fail(Cause::invalid, fmt::format("the clock ends at {} s", longest_run.count()));
    }
    next = state + Duration{std::chrono::microseconds{microseconds}}.count();
  } while (!state_.compare_exchange_weak(state, next));
  ++changes_;
  return {};
}

}  // namespace zes::mock
