#pragma once

#include <poll.h>

#include <cstdint>
#include <optional>
#include <span>

#include "support/clock.hpp"

// Requests to stop, and the one place where the process waits.
namespace zes::top {

// From now on SIGINT, SIGTERM and SIGHUP are requests to stop.
void catch_stop_signals();

// Safe in a signal handler. With a `signal`, the process exits after 2 s at the latest.
void request_stop(int signal = 0);
bool is_stop_requested();

// For a signal handler: ends the wait that is under way, or else the next one.
void interrupt_wait();

// Waits for one of `events`, a signal or the deadline. Returns false on a request to stop.
bool wait_for(std::span<pollfd> events, std::optional<Time> deadline);

// What to do when the program that reads stdout has gone.
enum class OnClosedStdout : std::uint8_t { stop, go_on };

// Returns false, at once, on a request to stop.
bool sleep_until(Time deadline, OnClosedStdout on_closed);

}  // namespace zes::top
