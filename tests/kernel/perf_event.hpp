#pragma once

#include <cstdint>

#include "kernel/stand_in.hpp"
#include "support/unique_fd.hpp"

// xe's events through the bare system call. None of the product's code is used.
namespace zes::test {

enum class XeEvent : std::uint8_t {
  c6_residency = 1,
  active_ticks,
  total_ticks,
  actual_frequency,
  requested_frequency
};

struct EventRequest {
  XeEvent event = XeEvent::active_ticks;
  StandInEngine engine;
  unsigned function = 0;
  int cpu = 0;
  std::uint64_t sample_period = 0;
};

// The errno of perf_event_open, or 0.
int open_error(const StandIn& card, const EventRequest& request);

// Counts from its construction.
class Counter {
 public:
  Counter(const StandIn& card, const EventRequest& request);

  // Negative if the raw value fell.
  std::int64_t count() const;
  // The count in seconds of the engine's clock.
  double seconds() const;
  // Those seconds over the time that has passed.
  double share() const;

 private:
  struct Reading {
    std::int64_t count = 0;
    std::int64_t enabled_ns = 0;
  };
  Reading read() const;

  UniqueFd fd_;
  double clock_hz_;
};

}  // namespace zes::test
