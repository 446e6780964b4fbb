#include "engine/ledger.hpp"

#include <algorithm>
#include <utility>

#include "engine/rising.hpp"

namespace zes {
namespace {

// How far a counter may run ahead of, or fall behind, what has been reported.
constexpr double balance_limit_us = 100'000;
constexpr std::uint64_t debt_life_us = 100'000;
// N6 allows one second, of which a late lump may already have used the balance limit.
constexpr double credit_life_us = 1'000'000 - balance_limit_us;
// Over a very long interval, the GPU's clock and ours can differ by more than the balance limit.
constexpr double clock_tolerance = 1.001;
// Payments are rounded to whole microseconds, which leaves up to this much either way.
constexpr double rounding_us = 0.5;

}  // namespace

[[gnu::hot]] Ledger::Finding Ledger::post(const RawCounters& raw) {
  if (raw.settled != nullptr) return adopt(raw, *raw.settled);

  const auto now_us = std::max(timestamp_us_, to_us(raw.taken - raw.unobserved));
  const Interval interval{timestamp_us_, now_us - timestamp_us_};
  timestamp_us_ = now_us;

  if (epoch_ != raw.epoch || functions_ != raw.functions) {
    restart(raw);
    return Finding::ordinary;
  }

  Steps steps;
  for (std::size_t engine = 0; engine < books_.size(); ++engine) {
    const auto accounts = std::span{books_[engine].accounts}.first(functions_);
    const auto ticks = std::span{raw.ticks}.subspan(engine * functions_, functions_);
    take_steps(accounts, ticks, 1e6 / raw.ticks_per_second[engine], interval, steps);
    books_[engine].paid_us += pay_out(accounts, interval);
  }

  const bool was_moving = std::exchange(moving_, steps.moved);
  if (steps.dropped) {
    ++discontinuities_;
    return Finding::dropped_step;
  }
  return was_moving && !moving_ ? Finding::fell_silent : Finding::ordinary;
}

[[gnu::cold]] Ledger::Finding Ledger::adopt(const RawCounters& raw, const Settled& settled) {
  timestamp_us_ = settled.timestamp_us;
  discontinuities_ = settled.discontinuities;
  books_.resize(settled.engine_us.size());
  auto ticks = raw.ticks.begin();
  for (auto engine_us = settled.engine_us.begin(); auto& book : books_) {
    book.paid_us = *engine_us++;
    if (book.accounts.size() < raw.functions) book.accounts.resize(raw.functions);
    for (auto& account : std::span{book.accounts}.first(raw.functions)) account.paid_us = *ticks++;
  }
  return Finding::ordinary;
}

// Balances go too: until a change of VF count is noticed, counters may mean something else.
void Ledger::restart(const RawCounters& raw) {
  if (epoch_) ++discontinuities_;
  epoch_ = raw.epoch;
  functions_ = raw.functions;
  books_.resize(raw.ticks_per_second.size());
  auto ticks = raw.ticks.begin();
  for (auto& book : books_) {
    if (book.accounts.size() < functions_) book.accounts.resize(functions_);
    for (auto& account : std::span{book.accounts}.first(functions_)) {
      account = {.ticks = *ticks++, .paid_us = account.paid_us};
    }
  }
}

// Sets each account's step, and drops those that would leave a balance beyond the limit.
[[gnu::hot]] void Ledger::take_steps(std::span<Account> accounts,
                                     std::span<const std::uint64_t> ticks, double us_per_tick,
                                     Interval interval, Steps& steps) {
  const auto elapsed_us = static_cast<double>(interval.length_us) * clock_tolerance;
  const auto drop = [&](Account& account) {
    // A counter that falls takes back what it claimed. After a change of VF count, xe can claim a
    // whole engine for each function until then, and paying that off would take seconds.
    if (account.step_us < 0) account.balance_us = std::min(account.balance_us, 0.0);
    account.step_us = 0;
    steps.dropped = true;
  };

  double claimed_us = 0;
  for (std::size_t function = 0; function < accounts.size(); ++function) {
    auto& account = accounts[function];
    // Signed, so that a wrap of the counter is an ordinary step.
    const auto step_ticks = static_cast<std::int64_t>(ticks[function] - account.ticks);
    account.ticks = ticks[function];
    account.step_us = static_cast<double>(step_ticks) * us_per_tick;
    steps.moved |= step_ticks != 0;
    if (account.step_us > elapsed_us + balance_limit_us ||
        account.balance_us + account.step_us < -balance_limit_us) {
      drop(account);
    }
    claimed_us += std::max(account.step_us, 0.0);
  }

  // Steps that are possible one by one may still be impossible together.
  if (claimed_us <= elapsed_us + balance_limit_us) return;
  // First in doubt are those that fill the interval: xe extrapolates from a stale "running" flag.
  for (auto& account : accounts) {
    if (account.step_us < elapsed_us * 0.99 || account.step_us <= balance_limit_us) continue;
    claimed_us -= account.step_us;
    drop(account);
  }
  if (claimed_us <= elapsed_us) return;
  const double unpayable = 1 - elapsed_us / claimed_us;
  for (auto& account : accounts) {
    if (account.step_us * unpayable > balance_limit_us) drop(account);
  }
}

// Pays what is due, scaled down together so that the sum fits into the interval; returns that sum.
[[gnu::hot]] std::uint64_t Ledger::pay_out(std::span<Account> accounts, Interval interval) {
  std::uint64_t due_us = 0;
  for (auto& account : accounts) {
    account.book_step(interval);
    due_us += account.due_us();
  }
  if (due_us <= interval.length_us) {
    for (auto& account : accounts) account.pay(account.due_us());
    return due_us;
  }

  // Rounding the running sum, rather than each part, loses nothing of a saturated engine.
  std::uint64_t counted_us = 0;
  std::uint64_t paid_us = 0;
  for (auto& account : accounts) {
    counted_us += account.due_us();
    const double part = static_cast<double>(counted_us) / static_cast<double>(due_us);
    const auto up_to_us =
        static_cast<std::uint64_t>(part * static_cast<double>(interval.length_us));
    account.pay(up_to_us - std::exchange(paid_us, up_to_us));
  }
  return paid_us;
}

[[gnu::hot]] void Ledger::Account::book_step(Interval interval) {
  balance_us += step_us;

  const auto start_us = static_cast<double>(interval.start_us);
  if (step_us > 0) {
    worked_until_us = start_us + step_us;
  } else if (balance_us >= rounding_us && start_us - worked_until_us >= credit_life_us) {
    balance_us = 0;
  }

  // The step comes first, so that a slow reader sees a counter that has caught up as unmoved.
  const auto now_us = interval.start_us + interval.length_us;
  if (balance_us >= -rounding_us) {
    in_debt_since_us = 0;
  } else if (in_debt_since_us == 0) {
    in_debt_since_us = now_us;
  } else if (now_us - in_debt_since_us > debt_life_us) {
    balance_us = 0;
    in_debt_since_us = 0;
  }
}

std::uint64_t Ledger::Account::due_us() const {
  return static_cast<std::int64_t>(std::max(balance_us + rounding_us, 0.0));
}

// Credit that piles up from sound steps, as when the GPU's clock is a little faster than ours, is
// trimmed: dropping a whole step for it would show a saturated engine as idle.
void Ledger::Account::pay(std::uint64_t amount_us) {
  paid_us += amount_us;
  balance_us = std::min(balance_us - static_cast<double>(amount_us), balance_limit_us);
}

}  // namespace zes
