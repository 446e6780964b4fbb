#pragma once

#include "engine/binding.hpp"

namespace zes {

// Lets an answer of a card serve for a millisecond, unless the card changes (N7).
class Freshness {
 public:
  bool holds(const Binding::Turn& turn) const {
    return turn.now < until_ && turn.changes == changes_ && turn.vfs == vfs_;
  }

  // Calls `update`, which returns Result<>, unless its last success still holds.
  template <typename Update>
  Result<> refresh(const Binding::Turn& turn, Update update) {
    if (holds(turn)) return {};
    until_ = Time::min();
    return update().map([&] {
      until_ = turn.card->now() + std::chrono::milliseconds{1};
      changes_ = turn.changes;
      vfs_ = turn.vfs;
    });
  }

 private:
  Time until_ = Time::min();
  std::uint64_t changes_ = 0;
  std::uint32_t vfs_ = 0;
};

}  // namespace zes
