#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/freshness.hpp"
#include "engine/meter.hpp"
#include "support/step_sum.hpp"

namespace zes {

struct Entitlement {
  std::uint64_t active_us = 0;
  std::uint64_t entitled_us = 0;
};

// The time that the scheduler owed each function on each engine, beside the time that it used.
class Entitlements {
 public:
  explicit Entitlements(Meter& meter) : meter_{meter} {}

  // `engine` must be one of the card's. A disabled VF stands still.
  Result<Entitlement> read(std::uint32_t function, std::size_t engine);

  // Of the PF and each enabled VF.
  Result<std::vector<Entitlement>> read_all(std::size_t engine);

 private:
  // Each step is converted by itself, since a card's tick rate can be corrected.
  struct Entitled {
    StepSum ticks;
    double sum_us = 0;
  };

  Result<Meter::Reading> take_reading();
  Entitlement of(const Ledger& ledger, std::uint32_t function, std::size_t engine) const;
  Result<> update(Card& card);

  Meter& meter_;

  // All below belongs to whoever has the card's turn.
  Freshness freshness_;
  RawCounters raw_;
  std::optional<std::uint64_t> epoch_;
  Time taken_;
  std::vector<std::vector<Entitled>> entitled_;  // by engine, then function
};

}  // namespace zes
