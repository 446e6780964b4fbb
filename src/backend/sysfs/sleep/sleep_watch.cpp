#include "backend/sysfs/sleep/sleep_watch.hpp"

#include <algorithm>
#include <utility>

namespace zes::sysfs {
namespace {

using std::chrono::milliseconds;

// Both are short of whole seconds, so that under a 1 Hz poll they end with a poll's first call.
constexpr milliseconds idle_length{2750};
constexpr milliseconds probe_length{750};

// Probes are this many times (autosuspend delay + probe) apart. However those of two monitors
// fall, or of three, they leave a gap that is longer than the delay.
constexpr int probe_spacing = 3;

// The suspended time comes in whole milliseconds, and is read a moment after our clock.
constexpr milliseconds accounting_slack{20};

// One look serves all the calls of a sample.
constexpr milliseconds look_life{10};

}  // namespace

PowerState SleepWatch::step() {
  const auto now = observer_.now();
  if (now > stepped_at_ && now - stepped_at_ < look_life) return state_;
  stepped_at_ = now;
  if (now - paced_at_ >= probe_length) pace_ = now - std::exchange(paced_at_, now);
  if (state_ == PowerState::observed) {
    step_observed(now, read_status());
  } else {
    step_alone(now, read_status());
  }
  return state_;
}

void SleepWatch::hold() {
  if (state_ == PowerState::observed) return note_work();
  account(observer_.now(), read_status());
  resume(idle_length);
}

void SleepWatch::note_work() { observe_until_ = observer_.now() + idle_length; }

void SleepWatch::step_observed(Time now, Status status) {
  // Without open counters the card can suspend between two calls.
  if (status == Status::suspended) {
    autosuspend_delay_ = read_autosuspend_delay().value_or(autosuspend_delay_);
    return let_go(status);
  }
  if (now < observe_until_) return;

  const auto delay = status == Status::awake ? read_autosuspend_delay() : std::nullopt;
  if (!delay || observer_.sees_work()) return note_work();
  autosuspend_delay_ = *delay;
  let_go(status);
}

void SleepWatch::step_alone(Time now, Status status) {
  account(now, status);
  if (status == Status::suspended) return;
  const bool worked = now < observe_until_;
  if (has_slept_ || worked || status == Status::unmanaged) return resume(idle_length);
  if (now - let_go_at_ >= probe_spacing * (autosuspend_delay_ + pace_)) resume(probe_length);
}

void SleepWatch::let_go(Status status) {
  has_slept_ = status == Status::suspended;
  state_ = has_slept_ ? PowerState::asleep : PowerState::unobserved;
  suspended_time_ = read_suspended_time();
  let_go_at_ = accounted_at_ = observe_until_ = observer_.now();
  observer_.let_go();
}

void SleepWatch::account(Time now, Status status) {
  const auto elapsed = now - std::exchange(accounted_at_, now);
  const bool is_asleep = status == Status::suspended;
  const bool asleep_at_both_ends = is_asleep && state_ == PowerState::asleep;
  const auto before = std::exchange(suspended_time_, read_suspended_time());

  auto asleep = asleep_at_both_ends ? elapsed : Clock::duration{};
  if (before && suspended_time_) {
    const auto told = std::clamp(*suspended_time_ - *before, Clock::duration{}, elapsed);
    if (!asleep_at_both_ends || elapsed - told > accounting_slack) asleep = told;
  }
  slept_ += asleep;
  unobserved_ += elapsed - asleep;
  has_slept_ |= is_asleep || asleep > Clock::duration{};
  state_ = is_asleep ? PowerState::asleep : PowerState::unobserved;
}

void SleepWatch::resume(Clock::duration length) {
  state_ = PowerState::observed;
  observer_.resume();
  const auto now = observer_.now();
  unobserved_ += now - std::exchange(accounted_at_, now);  // opening the counters takes a while
  observe_until_ = now + length;
}

// The words are those of Documentation/ABI/testing/sysfs-devices-power.
SleepWatch::Status SleepWatch::read_status() const {
  const auto word = power_.read_text("runtime_status").value_or("");
  if (word == "active" || word == "resuming") return Status::awake;
  return word == "suspended" || word == "suspending" ? Status::suspended : Status::unmanaged;
}

std::optional<Clock::duration> SleepWatch::read_suspended_time() const {
  constexpr auto longest = std::chrono::floor<milliseconds>(Clock::duration::max());
  const auto ms = power_.read_number<std::uint64_t>("runtime_suspended_time");
  if (!ms || std::cmp_greater(*ms, longest.count())) return std::nullopt;
  return milliseconds{*ms};
}

// None if the card is not allowed to suspend, which a negative delay also says.
std::optional<Clock::duration> SleepWatch::read_autosuspend_delay() const {
  if (power_.read_text("control") != "auto") return std::nullopt;
  constexpr int usual_delay_ms = 1000;
  const int ms = power_.read_number<int>("autosuspend_delay_ms").value_or(usual_delay_ms);
  if (ms < 0) return std::nullopt;
  return milliseconds{ms};
}

}  // namespace zes::sysfs
