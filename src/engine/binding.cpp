#include "engine/binding.hpp"

namespace zes {
namespace {

constexpr std::chrono::milliseconds binding_life{100};

}  // namespace

Result<Binding::Turn> Binding::take_turn() {
  auto turn = take_unchecked_turn([&] { return card_->now(); });
  if (auto checked = check(turn); !checked) return fail(std::move(checked.error()));
  return turn;
}

Result<std::vector<EngineId>> Binding::engines() {
  const std::scoped_lock lock{mutex_};
  return card_->engines();
}

Result<> Binding::check(Turn& turn) {
  if (is_checked(turn)) return {};
  const bool was_bound = fresh_until_.load() != Time::min();
  if (!was_bound || turn.changes != changes_ || !card_->binding_stands()) return recheck(turn);
  fresh_until_ = turn.now + binding_life;
  return {};
}

Result<> Binding::recheck(Turn& turn) {
  auto vfs = card_->check_binding();
  if (!vfs) {
    fresh_until_ = Time::min();
    return fail(std::move(vfs.error()));
  }
  turn.vfs = *vfs;
  turn.now = card_->now();  // the check may have waited for a change to end
  vfs_ = turn.vfs;
  fresh_until_ = turn.now + binding_life;
  changes_ = turn.changes;
  return {};
}

Error Binding::unless_lost(Turn& turn, Error error) {
  if (error.cause == Cause::unavailable) return error;  // no missing file gives that
  auto bound = recheck(turn);
  return std::move(bound ? error : bound.error());
}

Result<std::uint32_t> Binding::enabled_vfs() {
  if (fresh(card_->now(), card_->changes())) return vfs_.load();
  return take_turn().map([](const Turn& turn) { return turn.vfs; });
}

}  // namespace zes
