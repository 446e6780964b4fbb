#include "engine/meter.hpp"

namespace zes {
namespace {

Result<> check_functions_apart(const Binding::Turn& turn) {
  return turn.vfs == 0 ? Result<>{} : turn.card->check_vf_counters();
}

}  // namespace

[[gnu::hot]] Result<Meter::Reading> Meter::read() {
  return binding_.take_turn().and_then(
      [&](Binding::Turn&& turn) { return read_in(std::move(turn)); });
}

[[gnu::hot]] Result<Meter::Reading> Meter::read_functions() {
  auto reading = take_turn_for_functions().and_then(
      [&](Binding::Turn&& turn) { return read_in(std::move(turn)); });
  if (!reading || raw_.functions == reading->turn.vfs + 1) return reading;

  // It took the read to find out.
  auto apart = reading->turn.card->check_vf_counters();
  if (!apart) return fail(std::move(apart.error()));
  return fail(Cause::unsupported, "the kernel has no per-VF counters for this card");
}

Result<std::uint32_t> Meter::count_functions() {
  return take_turn_for_functions().map([](const Binding::Turn& turn) { return turn.vfs + 1; });
}

[[gnu::hot]] Result<Binding::Turn> Meter::take_turn_for_functions() {
  auto turn = binding_.take_turn();
  if (!turn) return turn;
  if (auto apart = check_functions_apart(*turn); !apart) return fail(std::move(apart.error()));
  return turn;
}

[[gnu::hot]] Result<Meter::Reading> Meter::read_in(Binding::Turn turn) {
  auto updated = freshness_.refresh(turn, [&] { return update(turn); });
  if (!updated) return fail(std::move(updated.error()));
  return Reading{std::move(turn), &ledger_};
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

  auto finding = turn.card->read(raw_).map(post);
  if (finding == Ledger::Finding::ordinary) return {};

  const auto vfs_before = turn.vfs;
  if (auto bound = binding_.recheck(turn); !bound) return bound;
  const bool rebound = !finding && finding.error().cause == Cause::lost;
  if (rebound || turn.vfs != vfs_before) finding = turn.card->read(raw_).map(post);
  return finding.map([](Ledger::Finding) {});
}

}  // namespace zes
