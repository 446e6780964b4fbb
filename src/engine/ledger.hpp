#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "engine/stuck_watch.hpp"

namespace zes {

// Turns one card's raw counters into busy time that never falls and never outruns the clock
// (N3, N5, N6, N8).
//
// Firmware updates come in lumps and can step back a little, so clamping each interval would give
// wrong sums. Instead each function and engine keeps a signed balance of raw time that is not yet
// reported, and each reading pays out as much of it as fits into the time that has passed.
class Ledger {
 public:
  enum class Finding : std::uint8_t {
    ordinary,
    dropped_step,  // a counter jumped or was reset
    fell_silent,   // all counters stopped at once, as they also do when the driver is unbound
  };

  // `card` gave the reading, and may be asked about a counter.
  Finding post(const RawCounters& raw, Card& card);

  std::uint64_t timestamp_us() const { return timestamp_us_; }
  std::uint64_t discontinuities() const { return discontinuities_; }

  // Includes the time of functions that are gone, and none of a stuck counter.
  std::uint64_t active_us(std::size_t engine) const { return books_[engine].paid_us; }

  // A function that was never enabled has 0.
  std::uint64_t active_us(std::size_t engine, std::uint32_t function) const {
    return function < stride_ ? accounts_[engine * stride_ + function].paid_us : 0;
  }

  // All the time so far that a function's `active_us` leaves out, since its counter was stuck.
  std::uint64_t stuck_us(std::size_t engine, std::uint32_t function) const {
    if (!was_ever_stuck_) return 0;
    return function < books_[engine].stuck.size() ? books_[engine].stuck[function].total_us : 0;
  }

  // In the latest interval.
  bool is_stuck(std::size_t engine, std::uint32_t function) const {
    const auto& stuck = books_[engine].stuck;
    return function < stuck.size() && stuck[function].last_us == timestamp_us_;
  }

 private:
  struct Interval {
    std::uint64_t start_us;
    std::uint64_t length_us;
  };

  // One function on one engine.
  struct Account {
    std::uint64_t ticks = 0;
    std::uint64_t paid_us = 0;
    double balance_us = 0;
    double worked_until_us = 0;          // at least, going by the size of its last step
    std::uint64_t in_debt_since_us = 0;  // 0: not in debt

    std::int64_t step_to(std::uint64_t next_ticks);
    void book_step(double step_us, Interval interval);
    bool is_square() const;
    std::uint64_t due_us() const;
    void pay(std::uint64_t amount_us);
  };

  struct StuckTime {
    std::uint64_t total_us = 0;
    std::uint64_t last_us = 0;  // the timestamp at which it last grew
  };

  // One engine.
  struct Book {
    std::uint64_t paid_us = 0;
    bool is_square = false;        // no balance is more than rounding has left
    std::vector<StuckTime> stuck;  // by function; empty until one is
    StuckWatch watch;
  };

  std::span<Account> accounts_of(std::size_t engine, std::uint32_t functions) {
    return std::span{accounts_}.subspan(engine * stride_, functions);
  }

  Finding adopt(const RawCounters& raw, const Settled& settled);
  void restart(const RawCounters& raw);
  bool post_with_care(std::size_t engine, const std::uint64_t* ticks, double us_per_tick,
                      Interval interval, Card& card);
  void set_stuck_aside(std::size_t engine, Interval interval, Card& card);
  void make_room(std::size_t engines, std::uint32_t functions);
  void add_stuck_time(Book& book, std::uint32_t function, std::uint64_t time_us);
  bool drop_impossible_steps(std::span<Account> accounts, Interval interval);
  static std::uint64_t pay_in_full(std::span<Account> accounts, const std::uint64_t* ticks,
                                   double us_per_tick, Interval interval);
  std::uint64_t pay_out(std::span<Account> accounts, Interval interval) const;

  std::vector<Book> books_;
  std::vector<Account> accounts_;   // a row for each engine
  std::size_t stride_ = 0;          // the most functions that there have been
  std::vector<double> steps_us_;    // of the engine that is being posted, by function
  std::optional<double> reset_us_;  // StuckWatch's
  std::optional<std::uint64_t> epoch_;
  std::uint32_t functions_ = 0;
  std::uint64_t timestamp_us_ = 1;  // N1: never 0
  std::uint64_t discontinuities_ = 0;
  bool moving_ = false;
  bool was_ever_stuck_ = false;
};

}  // namespace zes
