#include "vf/function.hpp"

#include <fmt/core.h>

namespace zes {

Result<FunctionInfo> Function::info() const {
  return turn_if_enabled().and_then(
      [&](const Binding::Turn& turn) { return turn.card->function_info(number_); });
}

Result<std::optional<Owner>> Function::owner() const {
  return turn_if_enabled().and_then(
      [&](const Binding::Turn& turn) { return turn.card->owner(number_); });
}

Result<Schedule> Function::schedule() const {
  return turn_if_enabled().map(
      [&](const Binding::Turn& turn) { return turn.card->schedule(number_); });
}

Result<MemoryUse> Function::memory_use() const {
  return binding_->take_turn().and_then([&](const Binding::Turn& turn) -> Result<MemoryUse> {
    if (number_ > turn.vfs) return MemoryUse{.on_device = !turn.card->info().integrated};
    return turn.card->memory_use(number_);
  });
}

Result<Binding::Turn> Function::turn_if_enabled() const {
  auto turn = binding_->take_turn();
  if (turn && number_ > turn->vfs) {
    return fail(Cause::unavailable, fmt::format("VF {} is not enabled", number_));
  }
  return turn;
}

}  // namespace zes
