#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "backend/mock/mock_card.hpp"

namespace zes::mock {

// A running scenario: its cards, lost ones too, and their clock. The set never changes.
struct Machine {
  explicit Machine(Scenario scenario);

  Result<MockCard*> find_card(std::string_view address) const;

  std::shared_ptr<MockClock> clock;
  std::vector<std::shared_ptr<MockCard>> cards;
};

// These two let time pass and run the handlers of messages, so the caller must hold no lock.

// Moves the manual clock, and stops at each message for its handler.
Result<> pass_time(const Machine& machine, std::uint64_t microseconds);

// Returns when the job has finished or the time is up. It sleeps on the real clock.
Result<JobReport> wait_for_job(const Machine& machine, MockCard& card, Handle job,
                               std::uint64_t timeout_us);

}  // namespace zes::mock
