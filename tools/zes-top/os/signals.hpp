#pragma once

#include <poll.h>

#include <cstdint>
#include <optional>
#include <span>

#include "support/clock.hpp"

// Requests to stop, and the one place where the process waits.
namespace zes::top {

// From now on SIGINT and SIGTERM are requests to stop.
void catch_stop_signals();

// Safe in a signal handler. After a `signal`, a stalled reader or driver may hold up the end for 2
// s.
void request_stop(int signal = 0);
bool is_stop_requested();

// For a signal handler: ends the wait that is under way, or else the next one.
void interrupt_wait();

// Waits for one of `events`, a signal or the deadline. Returns false on a request to stop.
bool wait_for(std::span<pollfd> events, std::optional<Time> deadline);

// Whom the process works for.
enum class Reader : std::uint8_t { of_stdout, none };

// Returns false, at once, on a request to stop or when the reader has gone.
bool sleep_until(Time deadline, Reader reader = Reader::of_stdout);

}  // namespace zes::top
