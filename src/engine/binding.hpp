#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "backend/backend.hpp"

namespace zes {

// The way to a card: it makes calls take turns, and asks about the driver binding and the VF count
// again once they are 100 ms old (N7). A failed check is repeated by the next call.
class Binding {
 public:
  // The right to call the card, which was bound and had `vfs` VFs at the last check.
  struct Turn {
    std::unique_lock<std::mutex> lock;
    Card* card;
    std::uint32_t vfs;
    Time now;
    std::uint64_t changes;  // the card's, when the turn began
  };

  explicit Binding(std::shared_ptr<Card> card) : card_{std::move(card)} {}

  const Card& card() const { return *card_; }

  Result<Turn> take_turn();

  // `take_turn` in two steps, for a caller who can mostly spare the second. `now` is called in
  // turn.
  Turn take_unchecked_turn(const auto& now) {
    return {std::unique_lock{mutex_}, card_.get(), vfs_, now(), card_->changes()};
  }
  bool is_checked(const Turn& turn) const { return fresh(turn.now, turn.changes); }
  Result<> check(Turn& turn);

  // Needs no binding, and does not wait for a change of VF count unless another call does.
  Result<std::vector<EngineId>> engines();

  // Checks at once, for a caller who has seen something odd.
  Result<> recheck(Turn& turn);

  // An unbind since the last check takes files away, which must not pass for a missing feature.
  Error unless_lost(Turn& turn, Error error);

  // Takes no lock while the last check is fresh.
  Result<std::uint32_t> enabled_vfs();

  // Needs no turn.
  Result<FunctionInfo> function_info(std::uint32_t function) {
    return card_->function_info(function);
  }

 private:
  bool fresh(Time now, std::uint64_t changes) const {
    return changes == changes_ && now < fresh_until_.load();
  }

  std::shared_ptr<Card> card_;
  std::mutex mutex_;
  // Written under the mutex and in this order, so that a reader who finds the later ones fresh
  // also finds the count that belongs to them.
  std::atomic<std::uint32_t> vfs_{0};
  std::atomic<Time> fresh_until_{Time::min()};
  std::atomic<std::uint64_t> changes_{0};
};

}  // namespace zes
