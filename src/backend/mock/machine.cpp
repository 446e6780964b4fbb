#include "backend/mock/machine.hpp"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

namespace zes::mock {
namespace {

// Another thread may end the job, or stop the clock, while this one sleeps.
constexpr Duration longest_sleep = std::chrono::milliseconds{1};

// A scenario may repeat its jobs for ever, so a wait with no timeout checks this often that the
// program's jobs can still finish.
constexpr std::uint64_t events_per_check = 100'000;

// Delivers the messages that are due, and tells the earliest time at which there may be another.
Duration deliver_messages(const Machine& machine) {
  for (const auto& card : machine.cards) {
    if (!card->mailbox().has_handlers() && !card->mailbox().next_due()) continue;
    card->next_event();  // brings the card up to now
    card->mailbox().deliver();
  }
  auto next = never;
  for (const auto& card : machine.cards) {
    if (!card->mailbox().has_handlers()) continue;
    next = std::min(next, card->next_event());
    next = std::min(next, card->mailbox().next_due().value_or(never));
  }
  return next;
}

}  // namespace

Machine::Machine(Scenario scenario) : clock{std::make_shared<MockClock>(scenario.manual_clock)} {
  for (auto& device : scenario.devices) {
    cards.push_back(std::make_shared<MockCard>(std::move(device), cards.size(), clock));
  }
}

Result<MockCard*> Machine::find_card(std::string_view address) const {
  const auto wanted = parse_address(address);
  if (!wanted) return fail(wanted.error());
  for (const auto& card : cards) {
    if (card->info().address == *wanted) return card.get();
  }
  return fail(Cause::invalid, fmt::format("the scenario has no device at {}", wanted->str()));
}

Result<> pass_time(const Machine& machine, std::uint64_t microseconds) {
  auto& clock = *machine.clock;
  auto left = from_us(microseconds);
  if (auto possible = clock.check_advance(left); !possible) return possible;
  do {
    const auto next = deliver_messages(machine);
    const auto step = std::clamp(next - clock.elapsed(), Duration{}, left);
    if (auto moved = clock.advance(step); !moved) return moved;
    left -= step;
  } while (left > Duration{});
  deliver_messages(machine);
  return {};
}

Result<JobReport> wait_for_job(const Machine& machine, MockCard& card, Handle job,
                               std::uint64_t timeout_us) {
  auto& clock = *machine.clock;
  const auto ask = [&] {
    return card.with_program_jobs([&](ProgramJobs& jobs) { return jobs.report(job); });
  };
  const auto end = std::min<Duration>(clock.elapsed() + from_us(timeout_us), longest_run);
  std::uint64_t ends = 0;
  for (std::uint64_t events = 1;; ++events) {
    const auto next_message = deliver_messages(machine);
    const auto next_event = card.next_event();
    const auto now = clock.elapsed();
    auto report = ask();
    if (!report || now >= end) return report;
    if (report->finished) {
      // On the real clock, its last message may have come since the delivery above.
      if (card.mailbox().next_due().value_or(never) > report->seen) return report;
      card.mailbox().deliver(report->seen);
      return ask();
    }
    const auto next = std::min({next_message, next_event, report->seen, end});
    if (!clock.manual()) {
      std::this_thread::sleep_for(std::min(next - now, longest_sleep));
    } else if (next == end && timeout_us == UINT64_MAX) {
      return fail(Cause::invalid, "the job can never finish, and the wait has no end",
                  "give a timeout");
    } else if (timeout_us == UINT64_MAX && events % events_per_check == 0 &&
               !card.program_can_progress(ends)) {
      return fail(Cause::invalid,
                  "the job is stuck while the scenario's jobs run on, and the wait has no end",
                  "give a timeout");
    } else {
      clock.advance_to(next);
    }
  }
}

}  // namespace zes::mock
