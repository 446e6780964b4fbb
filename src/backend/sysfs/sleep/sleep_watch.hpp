#pragma once

#include <cstdint>
#include <optional>

#include "backend/backend.hpp"
#include "backend/sysfs/kept_files.hpp"

namespace zes::sysfs {

// Decides when a card may be touched, so that an idle one can suspend (docs/watch.md).
//
//   observed --- idle for 3 s, or found suspended ---> left alone (asleep or unobserved)
//            <-- awake after a suspend, work, or a probe that is due ---
//
// There is no thread: it moves only when it is asked.
class SleepWatch {
 public:
  class Observer {
   public:
    virtual ~Observer() = default;

    virtual Time now() const = 0;
    // One more look at a card that is awake, before it is let go.
    virtual bool sees_work() = 0;
    virtual void let_go() = 0;
    virtual void resume() = 0;
  };

  // `power` is the device's folder of that name.
  SleepWatch(const Dir& power, Observer& observer) : power_{power}, observer_{observer} {}

  // Comes before anything that would wake the card, which is allowed only if this is `observed`.
  PowerState step();

  // For a card that must not be let go now. Its idle time starts anew.
  void hold();

  void note_work();

  bool is_suspended() const { return read_status() == Status::suspended; }

  // The time in which the card was left alone, in two parts, up to `accounted_at`.
  Clock::duration unobserved() const { return unobserved_; }
  Clock::duration slept() const { return slept_; }
  Time accounted_at() const { return accounted_at_; }

 private:
  enum class Status : std::uint8_t { awake, suspended, unmanaged };

  Status read_status() const;
  std::optional<Clock::duration> read_suspended_time() const;
  std::optional<Clock::duration> read_autosuspend_delay() const;

  void step_observed(Time now, Status status);
  void step_alone(Time now, Status status);
  void let_go(Status status);
  void account(Time now, Status status);
  void resume(Clock::duration length);

  KeptFiles power_;
  Observer& observer_;
  PowerState state_ = PowerState::observed;
  Time observe_until_;
  Time stepped_at_;

  // How long a probe would last, since it takes another call to end it.
  Clock::duration pace_{};
  Time paced_at_;

  // Of the present stretch of being left alone.
  Time let_go_at_;
  Clock::duration autosuspend_delay_{};
  bool has_slept_ = false;
  std::optional<Clock::duration> suspended_time_;

  Time accounted_at_;
  Clock::duration unobserved_{};
  Clock::duration slept_{};
};

}  // namespace zes::sysfs
