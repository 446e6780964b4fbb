#include "engine/meter.hpp"

namespace zes {
namespace {

Result<> check_functions_apart(const Binding::Turn& turn) {
  return turn.vfs == 0 ? Result<>{} : turn.card->check_vf_counters();
}

}  // namespace

Result<Meter::Reading> Meter::read(Detail detail) {
  return use_ledger(detail, [](const Ledger& ledger, Binding::Turn& turn) -> Result<Reading> {
    return Reading{std::move(turn), &ledger};
  });
}

Result<std::uint32_t> Meter::count_functions() {
  return binding_.take_turn().and_then([](const Binding::Turn& turn) {
    return check_functions_apart(turn).map([&] { return turn.vfs + 1; });
  });
}

[[gnu::hot]] Result<> Meter::refresh(Binding::Turn& turn, Detail detail) {
  if (!binding_.is_checked(turn)) {
    if (auto bound = binding_.check(turn); !bound) return bound;
  }
  if (detail == Detail::functions) {
    if (auto apart = check_functions_apart(turn); !apart) return apart;
  }
  auto updated = freshness_.refresh(turn, [&] { return update(turn); });
  if (!updated || has(detail, turn)) return updated;

  // It took the read to find out.
  if (auto apart = turn.card->check_vf_counters(); !apart) return apart;
  return fail(Cause::unsupported, "the kernel has no per-VF counters for this card");
}

// A failed or odd read is often the first sign of an unbind or of a new VF count, so it does not
// wait for the next regular check.
[[gnu::hot]] Result<> Meter::update(Binding::Turn& turn) {
  const auto post = [&] {
    const auto finding = ledger_.post(raw_, *turn.card);
    discontinuities_.store(ledger_.discontinuities(), std::memory_order_relaxed);
    unobserved_us_.store(to_us(raw_.unobserved), std::memory_order_relaxed);
    return finding;
  };

  auto done = turn.card->read(raw_);
  if (done && post() == Ledger::Finding::ordinary) [[likely]]
    return {};

  const auto vfs_before = turn.vfs;
  if (auto bound = binding_.recheck(turn); !bound) return bound;
  const bool rebound = !done && done.error().cause == Cause::lost;
  if (!rebound && turn.vfs == vfs_before) return done;
  return turn.card->read(raw_).map([&] { post(); });
}

}  // namespace zes
