#pragma once

#include <atomic>
#include <cstdint>
#include <type_traits>
#include <utility>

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

  enum class Detail : std::uint8_t {
    engines,
    functions,  // 0 to `turn.vfs`; reading fails if they cannot be told apart (N9)
  };

  // Gives what `use(ledger, turn)` does, which is a Result. It is inline, since all calls of a
  // sweep but one or two need no more than this.
  template <typename Use>
  auto use_ledger(Detail detail, Use use)
      -> std::invoke_result_t<Use, const Ledger&, Binding::Turn&> {
    auto turn = binding_.take_unchecked_turn([this] { return now(); });
    if (!binding_.is_checked(turn) || !freshness_.holds(turn) || !has(detail, turn)) {
      if (auto done = refresh(turn, detail); !done) return fail(std::move(done.error()));
    }
    return use(std::as_const(ledger_), turn);
  }

  Result<Reading> read(Detail detail = Detail::engines);
  Result<Reading> read_functions() { return read(Detail::functions); }

  // How many functions `read` would tell of, PF included, without reading the counters.
  Result<std::uint32_t> count_functions();

  std::uint64_t discontinuities() const { return discontinuities_; }
  std::uint64_t unobserved_us() const { return unobserved_us_; }

 private:
  // Right after a read, its time will do. That spares a sweep's other calls their main cost.
  Time now() const { return raw_.stamp.is_recent() ? raw_.taken : binding_.card().now(); }

  bool has(Detail detail, const Binding::Turn& turn) const {
    return detail == Detail::engines || raw_.functions == turn.vfs + 1;
  }

  Result<> refresh(Binding::Turn& turn, Detail detail);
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
