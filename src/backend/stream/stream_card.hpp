#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "backend/backend.hpp"
#include "backend/stream/feed.hpp"
#include "backend/stream/joined_totals.hpp"
#include "support/latest.hpp"

namespace zes::stream {

// A card as snapshots tell of it. `check_binding` takes up the newest, so that the calls of one
// turn agree. While the feed has a problem, what the card is stays known, and what it does is
// `unavailable`.
class StreamCard final : public Card {
 public:
  // `source` is given for each quantity whose source the snapshots do not name.
  StreamCard(std::shared_ptr<SharedFeed> feed, std::shared_ptr<const CardState> state,
             std::string source);

  // Whether `state` is of this card, in whatever stream. Any thread may ask.
  bool matches(const CardState& state) const;

  const CardInfo& info() const override { return info_; }
  Time now() const override { return Time{std::chrono::microseconds{now_us_}}; }
  std::uint64_t changes() const override { return feed_->poll(); }

  Result<std::vector<EngineId>> engines() override;
  Result<std::uint32_t> check_binding() override;
  Result<> check_vf_counters() override;
  Result<> read(RawCounters& out) override;
  Result<> read_entitled(RawCounters& out) override;
  Result<std::vector<RawClient>> clients() override;
  Sensors* sensors() override { return &sensors_; }
  PowerState power_state() override;
  std::string_view source(Quantity quantity) override;

  Result<FunctionInfo> function_info(std::uint32_t function) override;
  Result<std::optional<Owner>> owner(std::uint32_t function) override;
  Result<std::vector<Holder>> holders(std::uint32_t function) override;
  Result<MemoryUse> memory_use(std::uint32_t function) override;
  Schedule schedule(std::uint32_t function) override;

 private:
  template <typename Kind>
  SensorList<Kind> find_sensors(const Kind& kind);
  // The newest value of the sensor that was found at `index` of its list.
  template <typename Kind>
  Result<typename Kind::Value> value_of(const Kind& kind, std::size_t index,
                                        const SensorState<Kind>& found) const;

  void keep(std::shared_ptr<const CardState> state);
  Result<const Totals*> totals() const;
  Result<const FunctionState*> function_state(std::uint32_t function) const;

  const std::shared_ptr<SharedFeed> feed_;
  const CardInfo info_;
  const std::string source_;
  Sensors sensors_;

  std::atomic<std::uint64_t> now_us_{1};
  Latest<std::vector<EngineId>> engines_;  // set once
  Latest<std::vector<FunctionState>> functions_;

  // All below belongs to whoever has the card's turn.
  std::shared_ptr<const CardState> state_;
  bool posted_ = false;  // `state_`, to `joined_`
  std::optional<Error> problem_;
  JoinedTotals joined_;
};

}  // namespace zes::stream
