#pragma once

#include <cstdint>

#include "backend/mock/machine.hpp"

// How a program lets time pass. Both run the handlers of messages, so no lock may be held.
namespace zes::mock {

// Moves the manual clock, and stops at each message for its handler.
Result<> pass_time(const Machine& machine, std::uint64_t microseconds);

// Returns when the job has finished or the time is up. It sleeps on the real clock.
Result<JobReport> wait_for_job(const Machine& machine, MockCard& card, Handle job,
                               std::uint64_t timeout_us);

}  // namespace zes::mock
