#include "engine/ledger.hpp"

#include <algorithm>
#include <utility>

#include "engine/lateness.hpp"

namespace zes {
namespace {

constexpr double balance_limit_us = lateness_limit_us;
constexpr std::uint64_t debt_life_us = 100'000;
// N6 allows one second, of which a late lump may already have used the balance limit.
constexpr double credit_life_us = 1'000'000 - balance_limit_us;
// Over a very long interval, the GPU's clock and ours can differ by more than the balance limit.
constexpr double clock_tolerance = 1.001;
// Payments are rounded to whole microseconds, which leaves up to this much either way.
constexpr double rounding_us = 0.5;

// xe takes the time since a running function's last update in 32 bits. That part wraps after some
// minutes without an update, and at once if the firmware's stamp is ahead of the clock.
std::int64_t unwrapped(std::int64_t step, double us_per_tick, double interval_us) {
  constexpr std::int64_t wrap = std::int64_t{1} << 32;
  const auto is_possible = [&](std::int64_t ticks) {
    return is_possible_step(static_cast<double>(ticks) * us_per_tick, interval_us);
  };
  if (is_possible(step)) return step;
  const auto other = step < 0 ? step + wrap : step - wrap;
  return is_possible(other) ? other : step;
}

}  // namespace

[[gnu::hot, gnu::flatten]] Ledger::Finding Ledger::post(const RawCounters& raw, Card& card) {
  if (raw.settled != nullptr) return adopt(raw, *raw.settled);

  const auto now_us = std::max(timestamp_us_, to_us(raw.taken - raw.unobserved));
  const Interval interval{timestamp_us_, now_us - timestamp_us_};
  timestamp_us_ = now_us;

  if (epoch_ != raw.epoch || functions_ != raw.functions) {
    restart(raw);
    return Finding::ordinary;
  }

  const auto length_us = static_cast<double>(interval.length_us);
  bool moved = false;
  bool dropped = false;
  for (std::size_t engine = 0; engine < books_.size(); ++engine) {
    auto& book = books_[engine];
    const auto accounts = accounts_of(engine, functions_);
    const auto* ticks = &raw.ticks[engine * functions_];
    const double us_per_tick = 1e6 / raw.ticks_per_second[engine];
    std::uint64_t sum = 0;
    std::uint64_t bits = 0;
    for (const auto* next = ticks; const auto& account : accounts) {
      const auto step = *next++ - account.ticks;
      sum += step;
      bits |= step;
    }
    moved |= bits != 0;
    const double sum_us = static_cast<double>(static_cast<std::int64_t>(sum)) * us_per_tick;
    const bool are_small = bits >> 48U == 0;  // so none is a step back, and the sum is true
    // No step is larger than the sum, which stands in for the largest.
    if (book.is_square && are_small && sum_us + functions_ <= length_us &&
        (functions_ == 1 || !book.watch.must_review(sum_us, length_us))) [[likely]] {
      book.paid_us += pay_in_full(accounts, ticks, us_per_tick, interval);
    } else {
      dropped |= post_with_care(engine, ticks, us_per_tick, interval, card);
    }
  }

  const bool was_moving = std::exchange(moving_, moved);
  if (dropped) {
    ++discontinuities_;
    return Finding::dropped_step;
  }
  return was_moving && !moving_ ? Finding::fell_silent : Finding::ordinary;
}

// Tells whether a step was dropped.
[[gnu::noinline]] bool Ledger::post_with_care(std::size_t engine, const std::uint64_t* ticks,
                                              double us_per_tick, Interval interval, Card& card) {
  auto& book = books_[engine];
  const auto accounts = accounts_of(engine, functions_);
  const auto length_us = static_cast<double>(interval.length_us);
  for (auto step_us = steps_us_.begin(); auto& account : accounts) {
    const auto step = account.step_to(*ticks++);
    *step_us++ = static_cast<double>(unwrapped(step, us_per_tick, length_us * clock_tolerance)) *
                 us_per_tick;
  }
  if (functions_ > 1 && interval.length_us > 0 &&
      book.watch.must_review(std::ranges::max(steps_us_), length_us)) {
    set_stuck_aside(engine, interval, card);
  }
  const bool dropped = drop_impossible_steps(accounts, interval);
  book.paid_us += pay_out(accounts, interval);
  book.is_square = std::ranges::all_of(accounts, &Account::is_square);
  return dropped;
}

[[gnu::noinline]] Ledger::Finding Ledger::adopt(const RawCounters& raw, const Settled& settled) {
  timestamp_us_ = settled.timestamp_us;
  discontinuities_ = settled.discontinuities;
  make_room(settled.engine_us.size(), raw.functions);
  auto ticks = raw.ticks.begin();
  auto stuck = settled.stuck_us.begin();
  for (std::size_t engine = 0; engine < books_.size(); ++engine) {
    books_[engine].paid_us = settled.engine_us[engine];
    for (std::uint32_t function = 0; auto& account : accounts_of(engine, raw.functions)) {
      account.paid_us = *ticks++;
      add_stuck_time(books_[engine], function, *stuck++ - stuck_us(engine, function));
      ++function;
    }
  }
  return Finding::ordinary;
}

// Balances go too: until a change of VF count is noticed, counters may mean something else.
[[gnu::noinline]] void Ledger::restart(const RawCounters& raw) {
  if (epoch_) ++discontinuities_;
  epoch_ = raw.epoch;
  functions_ = raw.functions;
  make_room(raw.ticks_per_second.size(), functions_);
  steps_us_.resize(functions_);
  auto ticks = raw.ticks.begin();
  for (std::size_t engine = 0; engine < books_.size(); ++engine) {
    books_[engine].watch.restart(functions_);
    for (auto& account : accounts_of(engine, functions_)) {
      account = {.ticks = *ticks++, .paid_us = account.paid_us};
    }
  }
}

// A function that has gone keeps its account.
void Ledger::make_room(std::size_t engines, std::uint32_t functions) {
  if (engines == books_.size() && functions <= stride_) return;
  const auto stride = std::max<std::size_t>(stride_, functions);
  std::vector<Account> accounts(engines * stride);
  for (std::size_t engine = 0; engine < std::min(engines, books_.size()); ++engine) {
    std::copy_n(accounts_.data() + engine * stride_, stride_, accounts.data() + engine * stride);
  }
  books_.resize(engines);
  accounts_ = std::move(accounts);
  stride_ = stride;
}

// A stuck counter also loses what it had claimed and was not yet paid.
void Ledger::set_stuck_aside(std::size_t engine, Interval interval, Card& card) {
  auto& book = books_[engine];
  const auto is_unwritten = [&](std::uint32_t function) {
    return card.is_unwritten(engine, function);
  };
  const StuckWatch::Interval steps{steps_us_, static_cast<double>(interval.start_us),
                                   static_cast<double>(interval.length_us)};
  for (const auto function : book.watch.review(steps, is_unwritten, reset_us_)) {
    steps_us_[function] = 0;
    accounts_of(engine, functions_)[function].balance_us = 0;
    add_stuck_time(book, function, interval.length_us);
  }
}

void Ledger::add_stuck_time(Book& book, std::uint32_t function, std::uint64_t time_us) {
  if (time_us == 0) return;
  was_ever_stuck_ = true;
  book.stuck.resize(stride_);
  book.stuck[function] = {book.stuck[function].total_us + time_us, timestamp_us_};
}

// Drops the steps that would leave a balance beyond the limit, and tells whether there was one.
bool Ledger::drop_impossible_steps(std::span<Account> accounts, Interval interval) {
  const auto elapsed_us = static_cast<double>(interval.length_us) * clock_tolerance;
  bool dropped = false;
  double claimed_us = 0;
  for (auto account = accounts.begin(); auto& step_us : steps_us_) {
    auto& balance_us = account++->balance_us;
    if (step_us > elapsed_us + balance_limit_us || balance_us + step_us < -balance_limit_us) {
      // A counter that falls takes back what it claimed.
      if (step_us < 0) balance_us = std::min(balance_us, 0.0);
      step_us = 0;
      dropped = true;
    }
    claimed_us += std::max(step_us, 0.0);
  }

  // Steps that are possible one by one may still be impossible together.
  if (claimed_us <= elapsed_us + balance_limit_us) return dropped;
  const double unpayable = 1 - elapsed_us / claimed_us;
  for (auto& step_us : steps_us_) {
    if (step_us * unpayable <= balance_limit_us) continue;
    step_us = 0;
    dropped = true;
  }
  return dropped;
}

// What `pay_out` comes to if no account is owed or owes anything, and the steps fit.
std::uint64_t Ledger::pay_in_full(std::span<Account> accounts, const std::uint64_t* ticks,
                                  double us_per_tick, Interval interval) {
  const auto start_us = static_cast<double>(interval.start_us);
  std::int64_t sum_us = 0;
  for (auto& account : accounts) {
    const auto step = account.step_to(*ticks++);
    if (step == 0) continue;
    const double step_us = static_cast<double>(step) * us_per_tick;
    const auto due_us = static_cast<std::int64_t>(account.balance_us + step_us + rounding_us);
    account.balance_us = account.balance_us + step_us - static_cast<double>(due_us);
    account.worked_until_us = start_us + step_us;
    account.paid_us += due_us;
    sum_us += due_us;
  }
  return sum_us;
}

// Pays what is due, scaled down together so that the sum fits into the interval; returns that sum.
std::uint64_t Ledger::pay_out(std::span<Account> accounts, Interval interval) const {
  std::uint64_t due_us = 0;
  for (auto step_us = steps_us_.begin(); auto& account : accounts) {
    account.book_step(*step_us++, interval);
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

// Signed, so that a wrap of the counter is an ordinary step.
std::int64_t Ledger::Account::step_to(std::uint64_t next_ticks) {
  return static_cast<std::int64_t>(next_ticks - std::exchange(ticks, next_ticks));
}

void Ledger::Account::book_step(double step_us, Interval interval) {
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

bool Ledger::Account::is_square() const {
  return balance_us >= -rounding_us && balance_us < rounding_us && in_debt_since_us == 0;
}

std::uint64_t Ledger::Account::due_us() const {
  return static_cast<std::int64_t>(std::max(balance_us + rounding_us, 0.0));
}

// Credit that piles up from sound steps, as when the GPU's clock is a little faster than ours, is
// trimmed: dropping a whole step for it would show a saturated engine as idle.
void Ledger::Account::pay(std::uint64_t amount_us) {
  paid_us += amount_us;
  balance_us = std::min(balance_us - static_cast<double>(static_cast<std::int64_t>(amount_us)),
                        balance_limit_us);
}

}  // namespace zes
