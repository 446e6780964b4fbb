// Everything here is built up from nothing, field by field, so that what the format gains later
// stays out. No reason is passed on, since it may name a card, a path or an owner.

#include "zes-top/publish/vf_stream.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include "snapshot/codec.hpp"

namespace zes::top {
namespace {

// 35 years in microseconds: it dwarfs any tenure, and leaves the format room for as long again.
constexpr std::uint64_t base_range = max_count / 4;

tl::unexpected<Error> withheld() {
  return fail(Cause::unsupported, "a VF's relay carries no sensors, processes or scheduling");
}

tl::unexpected<Error> reworded(const Error& error) {
  constexpr const char* remedy = "zes-top doctor on the host tells why";
  switch (error.cause) {
    case Cause::permission:
      return fail(error.cause, "the publisher has no right to the counters", remedy);
    case Cause::lost: return fail(error.cause, "the publisher has lost the device", remedy);
    case Cause::unsupported:
      return fail(error.cause, "the publisher has no counters for this VF", remedy);
    default: return fail(Cause::unavailable, "the publisher cannot measure this VF now", remedy);
  }
}

Result<Totals> totals_of(const CardState& card, std::size_t function) {
  if (!card.totals) return reworded(card.totals.error());
  const auto& times = card.totals->function_busy_us;
  if (!times) return reworded(times.error());
  Totals totals{.timestamp_us = card.totals->timestamp_us, .entitled_us = withheld()};
  for (const auto& engine : *times) {
    if (function >= engine.size()) return reworded({});
    totals.busy_us.push_back(engine[function]);
  }
  for (const auto& engine : card.totals->stuck_us) totals.stuck_us.push_back({engine[function]});
  return totals;
}

}  // namespace

void VfWatch::update(const Snapshot& host) {
  view_ = {.time = host.time,
           .elapsed = host.elapsed,
           .interval = host.interval,
           .backend = host.backend,
           .simulated = host.simulated,
           .second_hand = host.second_hand,
           .cards = std::move(view_.cards)};

  std::optional<Tenure> tenure;
  for (const auto& card : host.cards) {
    for (std::size_t number = 1; card.functions && number < card.functions->size(); ++number) {
      const auto& function = (*card.functions)[number];
      if (function.address != address_) continue;
      tenure = {card.info.address, card.generation, card.discontinuities,
                function.owner.value_or(std::nullopt), function.detected_owner};
      show(card, number);
      if (reader_ == Reader::anyone || function.holders) continue;
      tenure->discontinuities = std::nullopt;
      view_.cards.front().totals = reworded({});
    }
  }
  if (!tenure) show_absent(host);

  const bool has_other_owner =
      tenure && tenure_ &&
      (tenure->named != tenure_->named || tenure->detected != tenure_->detected);
  const bool is_new = std::exchange(tenure_, tenure) != tenure;
  if (is_new) ++tenures_;
  const auto& cards = view_.cards;
  const auto now_us =
      !cards.empty() && cards.front().totals ? cards.front().totals->timestamp_us : 0;
  if (has_other_owner || (is_new && reader_ == Reader::proven_holder)) hand_over_us_ = now_us;
  if (hand_over_us_ != now_us) hand_over_us_.reset();
}

void VfWatch::show(const CardState& card, std::size_t function) {
  const auto& quota = (*card.functions)[function].vram_quota_bytes;
  const FunctionState itself{.address = address_,
                             .schedule = {withheld(), withheld()},
                             .vram_quota_bytes = quota ? quota : withheld()};
  auto totals = totals_of(card, function);
  card_ = card.info.address;
  view_.cards = {{.info = {.address = address_,
                           .vendor_id = card.info.vendor_id,
                           .device_id = card.info.device_id,
                           .revision = card.info.revision,
                           .driver = card.info.driver,
                           .name = card.info.name,
                           .integrated = card.info.integrated,
                           .tiles = card.info.tiles},
                  .engines = card.engines ? card.engines : reworded(card.engines.error()),
                  .functions = std::vector{itself},
                  .source = totals ? card.source : "",
                  .totals = std::move(totals),
                  .sensors = no_sensors(withheld().value()),
                  .processes = withheld()}};
}

// A card that readers have listed stays, without numbers.
void VfWatch::show_absent(const Snapshot& host) {
  auto why = fail(Cause::unavailable, "the VF " + address_.str() + " is not enabled on the host");
  for (const auto& card : host.cards) {
    if (card.info.address == card_ && !card.functions) why = reworded(card.functions.error());
  }
  if (view_.cards.empty()) {
    view_.absence = why.value();
    return;
  }
  auto& card = view_.cards.front();
  card.functions->front().vram_quota_bytes = why;
  card.totals = why;
}

std::uint64_t VfStream::draw_base() const {
  if (start_ == Start::zero) return 0;
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>{0, base_range}(random);
}

Snapshot VfStream::next(const VfWatch& watch) {
  auto snapshot = watch.view_;
  if (id_.empty() || tenure_ != watch.tenures_) {
    id_ = new_stream_id();
    tenure_ = watch.tenures_;
    began_ = snapshot.elapsed - std::chrono::microseconds{draw_base()};
    origin_.reset();
    // Never 0 (N1), and above every busy time.
    timestamp_base_ = start_ == Start::zero ? 1 : base_range + draw_base();
    busy_bases_.clear();
  }
  snapshot.stream = id_;
  snapshot.elapsed -= began_;
  if (snapshot.cards.empty() || !snapshot.cards.front().totals) return snapshot;

  auto& totals = *snapshot.cards.front().totals;
  const auto origin = origin_.value_or(totals);
  if (!watch.hand_over_us_) origin_ = origin;
  const auto since = [](std::uint64_t start, std::uint64_t now) {
    return now - std::min(start, now);
  };
  totals.timestamp_us = timestamp_base_ + since(origin.timestamp_us, totals.timestamp_us);
  while (busy_bases_.size() < totals.busy_us.size()) busy_bases_.push_back(draw_base());
  for (std::size_t engine = 0; engine < totals.busy_us.size(); ++engine) {
    totals.busy_us[engine] =
        busy_bases_[engine] + since(origin.busy_us.at(engine), totals.busy_us[engine]);
    totals.function_busy_us->push_back({totals.busy_us[engine]});
  }
  // Even the key would tell that a neighbour's counter has been stuck.
  bool was_stuck = false;
  for (std::size_t engine = 0; auto& row : totals.stuck_us) {
    const auto start_us = origin.stuck_us.empty() ? 0 : origin.stuck_us.at(engine++).front();
    row.front() = std::min(since(start_us, row.front()), totals.timestamp_us - timestamp_base_);
    was_stuck |= row.front() != 0;
  }
  if (!was_stuck) totals.stuck_us.clear();
  return snapshot;
}

}  // namespace zes::top
