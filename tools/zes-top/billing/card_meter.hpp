#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <vector>

#include "zes-top/billing/sums.hpp"

namespace zes::top {

// Bills one card's intervals within a stream, by the rules of docs/billing.md. Unlike the
// exporter's Accounts it makes no Sample, since a report has millions of them.
class CardMeter {
 public:
  struct Interval {
    const CardState* before = nullptr;  // null if the card is new
    const CardState& after;
    std::chrono::microseconds length{};
    double part = 1;           // of it, that no other stream has billed
    double reserved_part = 1;  // the same for reservations
  };

  void add(const Interval& interval, Billed billed, CardSums& sums);

 private:
  using Times = ByClass<std::uint64_t>;

  // The latest owner that a function was seen to have.
  struct Tenure {
    Owner owner;
    std::chrono::microseconds unseen{};  // for how long
    Times held_us{};                     // used since then
  };

  // Where the latest known totals stood.
  struct Milestone {
    std::uint64_t discontinuities = 0;
    std::uint64_t timestamp_us = 0;
  };

  // What the counters gained, by class.
  struct Steps {
    Times total_us{};
    std::vector<Times> function_us;  // empty if they could not be read
    Times room_us{};                 // in this very interval; 0 if it gives no shares
  };

  Steps take_steps(const Interval& interval);
  static void cover(std::optional<Milestone>& last, const Interval& interval, Coverage& coverage);
  void bill_function(const Interval& interval, std::size_t number, const Times& used_us,
                     CardSums& sums);
  void bill_owners(const Interval& interval, const Steps& steps, CardSums& sums);
  void bill_clients(const Interval& interval, const Steps& steps, CardSums& sums);

  std::vector<EngineId> engines_;
  std::vector<std::uint64_t> busy_us_;  // this and the next as they were last known
  FunctionTimes function_busy_us_;
  std::optional<Milestone> of_engines_;
  std::optional<Milestone> of_owners_;
  std::vector<std::optional<Tenure>> tenures_;  // by function
  std::vector<ProcessState> processes_;         // as they were last known
};

}  // namespace zes::top
