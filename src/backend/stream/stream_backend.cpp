#include "backend/stream/stream_backend.hpp"

#include <algorithm>

#include "backend/stream/stream_card.hpp"

namespace zes::stream {
namespace {

class StreamBackend final : public Backend {
 public:
  StreamBackend(std::string name, std::unique_ptr<Feed> feed, Clock::duration poll_period)
      : name_{std::move(name)}, feed_{std::make_shared<SharedFeed>(std::move(feed), poll_period)} {}

  std::string_view name() const override { return name_; }

  bool second_hand() const override { return true; }

  // Programs ask before they list the cards, and made-up numbers must not go unlabelled.
  bool simulated() const override {
    feed_->await_first();
    const auto snapshot = feed_->state().snapshot;
    return snapshot && snapshot->simulated;
  }

  Result<Scan> scan() override {
    feed_->await_first();
    auto [snapshot, problem] = feed_->state();
    if (!snapshot) return Scan{.absence = std::move(problem)};

    Scan found;
    for (const auto& state : snapshot->cards) found.cards.push_back(card_for({snapshot, &state}));
    if (found.cards.empty()) found.absence = problem ? problem : snapshot->absence;
    return found;
  }

 private:
  std::shared_ptr<Card> card_for(std::shared_ptr<const CardState> state) {
    const auto known =
        std::ranges::find_if(cards_, [&](const auto& card) { return card->matches(*state); });
    if (known != cards_.end()) return *known;
    return cards_.emplace_back(std::make_shared<StreamCard>(feed_, std::move(state), name_));
  }

  const std::string name_;
  const std::shared_ptr<SharedFeed> feed_;
  std::vector<std::shared_ptr<StreamCard>> cards_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(std::string name, std::unique_ptr<Feed> feed,
                                      Clock::duration poll_period) {
  return std::make_unique<StreamBackend>(std::move(name), std::move(feed), poll_period);
}

}  // namespace zes::stream
