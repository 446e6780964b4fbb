#include "vf/function.hpp"

#include <fmt/core.h>

namespace zes {
namespace {

Error disabled_vf(std::uint32_t number) {
  return {Cause::unavailable, fmt::format("VF {} is not enabled", number)};
}

}  // namespace

Result<FunctionInfo> Function::info() const {
  return binding_->enabled_vfs().and_then([&](std::uint32_t vfs) -> Result<FunctionInfo> {
    if (number_ > vfs) return fail(disabled_vf(number_));
    return binding_->function_info(number_);
  });
}

Result<std::optional<Owner>> Function::owner() const {
  return turn_if_enabled().and_then(
      [&](const Binding::Turn& turn) { return turn.card->owner(number_); });
}

Result<std::vector<Holder>> Function::holders() const {
  return turn_if_enabled().and_then(
      [&](const Binding::Turn& turn) { return turn.card->holders(number_); });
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
  if (turn && number_ > turn->vfs) return fail(disabled_vf(number_));
  return turn;
}

}  // namespace zes
