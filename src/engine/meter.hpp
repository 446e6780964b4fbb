#pragma once

#include <atomic>
#include <cstdint>

#include "engine/binding.hpp"
#include "engine/freshness.hpp"
#include "engine/ledger.hpp"

namespace zes {

// A card's busy time, shared by all of its engine and VF handles. It reads the card at most once
// a millisecond (N7), so that a sweep over the handles costs one read.
class Meter {
 public:
  // Keeps the ledger still for as long as it lives.
  struct Reading {
    Binding::Turn turn;
    const Ledger* ledger;
  };

  explicit Meter(Binding& binding) : binding_{binding} {}

  // For the figures of whole engines.
  Result<Reading> read();

  // For the figures of functions 0 to `turn.vfs`. Fails if they cannot be told apart (N9).
  Result<Reading> read_functions();

  // The size of a `read_functions` answer, PF included, without reading the counters.
  Result<std::uint32_t> count_functions();

  std::uint64_t discontinuities() const { return discontinuities_; }
  std::uint64_t unobserved_us() const { return unobserved_us_; }

 private:
  Result<Binding::Turn> take_turn_for_functions();
  Result<Reading> read_in(Binding::Turn turn);
  Result<> update(Binding::Turn& turn);

  Binding& binding_;
  std::atomic<std::uint64_t> discontinuities_{0};
  std::atomic<std::uint64_t> unobserved_us_{0};

  // All below belongs to whoever has the turn.
  RawCounters raw_;
  Ledger ledger_;
  Freshness freshness_;
};

}  // namespace zes
