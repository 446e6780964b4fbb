#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/backend.hpp"
#include "snapshot/snapshot.hpp"
#include "support/step_sum.hpp"

namespace zes::stream {

// Joins one card's totals from any number of streams into counters that never fall and never
// outrun their clock (N1, N5). The first stream's are given as they are. Each later one goes on
// from where the last stopped, with no time between them and one discontinuity.
class JoinedTotals {
 public:
  // Snapshots may be left out, which changes nothing within a stream.
  void post(const Snapshot& snapshot, const CardState& card);

  // Counts the streams so far.
  std::uint64_t run() const { return run_; }
  std::uint64_t now_us() const { return now_us_; }

  // As of the latest snapshot that had totals.
  void read(RawCounters& out) const;

  // As of the latest snapshot that had a value for that meter.
  EnergyCount energy(std::size_t meter) const;

 private:
  struct FunctionCounters {
    StepSum busy_us = StepSum::from_first_value();
    StepSum stuck_us = StepSum::from_first_value();
  };

  struct Meter {
    EnergyCount sum;
    EnergyCount recorded;
    std::uint64_t run = 0;
  };

  // What tells that a snapshot continues the one before.
  struct StreamPosition {
    std::string stream;
    std::uint64_t generation = 0;
    std::chrono::microseconds elapsed{};
  };

  void restart();
  void post_clock(const CardState& card);
  void post_totals(const CardState& card, const Totals& totals);
  void post_functions(const FunctionTimes& times, const FunctionTimes& stuck_us);
  void post_energy(const CardState& card, bool simulated);
  std::uint64_t shifted(std::uint64_t recorded_us) const;

  StreamPosition position_;
  std::uint64_t run_ = 0;
  std::uint64_t clock_run_ = 0;  // the run that `shift_us_` was computed for
  std::int64_t shift_us_ = 0;
  std::uint64_t now_us_ = 1;

  StepSum timestamp_us_ = StepSum::from_first_value();
  StepSum unobserved_us_ = StepSum::from_first_value();
  StepSum discontinuities_ = StepSum::from_first_value();
  std::vector<StepSum> engines_;
  Settled settled_;

  std::vector<std::vector<FunctionCounters>> functions_;  // [engine][function]; it never shrinks
  std::uint32_t function_count_ = 0;                      // 0 while they cannot be told apart
  std::uint64_t functions_posted_us_ = 0;

  std::vector<Meter> meters_;
};

}  // namespace zes::stream
