#include "zes-top/billing/sums.hpp"

#include <functional>
#include <set>

namespace zes::top {
namespace {

double seconds_of(std::uint64_t time_us) { return static_cast<double>(time_us) / 1e6; }

void add_to(Tally& sum, const Tally& more) {
  std::ranges::transform(sum.busy_us, more.busy_us, sum.busy_us.begin(), std::plus{});
  std::ranges::transform(sum.peaks, more.peaks, sum.peaks.begin(), std::ranges::max);
  sum.vf_us += more.vf_us;
  if (more.quota_gib_us >= 0)
    sum.quota_gib_us = std::max(0.0, sum.quota_gib_us) + more.quota_gib_us;
}

void add_to(Coverage& sum, const Coverage& more) {
  sum.time_us += more.time_us;
  std::ranges::transform(sum.engine_time_us, more.engine_time_us, sum.engine_time_us.begin(),
                         std::plus{});
}

// Between two streams, only the wall clock tells how long nothing was recorded.
Stretch whole_of(const std::map<std::string, Stretch>& streams) {
  std::multimap<WallTime, Stretch> in_order;
  for (const auto& [name, stretch] : streams) in_order.emplace(stretch.first, stretch);
  Stretch whole;
  for (auto [first, stretch] : in_order) {
    const auto gap_us =
        whole.elapsed_us == 0 ? 0 : (first - whole.last) / std::chrono::microseconds{1};
    stretch.elapsed_us =
        std::max<std::int64_t>(0, static_cast<std::int64_t>(stretch.elapsed_us) + gap_us);
    whole.add(stretch);
  }
  return whole;
}

std::set<EngineClass> classes_of(const CardSums& card) {
  std::set<EngineClass> classes;
  for (const auto& engine : card.identity.engines) classes.insert(engine.engine_class);
  for (const auto engine_class : engine_classes) {
    const auto is_seen = [index = index_of(engine_class)](const auto& entry) {
      return entry.second.peaks.at(index) >= 0 || entry.second.busy_us.at(index) > 0;
    };
    if (is_seen(std::pair{0, card.total}) || std::ranges::any_of(card.owners, is_seen)) {
      classes.insert(engine_class);
    }
  }
  return classes;
}

ClassUsage class_usage(EngineClass engine_class, const Tally& tally, const Coverage& coverage) {
  const auto busy_us = tally.busy_us.at(index_of(engine_class));
  const auto peak = tally.peaks.at(index_of(engine_class));
  const auto room_us = coverage.engine_time_us.at(index_of(engine_class));
  ClassUsage use{.engine_class = engine_class};
  if (peak < 0 && busy_us == 0) return use;
  use.engine_s = seconds_of(busy_us);
  // What showed as unowned at first may have been billed later.
  if (peak >= 0) use.peak = busy_us == 0 ? 0 : peak;
  if (room_us > 0) use.mean = std::min(1.0, seconds_of(busy_us) / seconds_of(room_us));
  return use;
}

CardUsage card_usage(const std::string& host, const CardSums& sums, std::uint64_t duration_us,
                     Billed billed) {
  constexpr double hour_us = 3600e6;
  const auto measured_us = std::max(sums.of_engines.time_us, sums.of_owners.time_us);
  CardUsage card{.host = host,
                 .identity = sums.identity,
                 .measured_s = seconds_of(measured_us),
                 .unknown_s = seconds_of(duration_us - std::min(duration_us, measured_us)),
                 .reason = sums.reason};
  const auto classes = classes_of(sums);
  const auto add_row = [&](RowKind kind, const Owner& owner, const Tally& tally,
                           const Coverage& coverage) {
    auto& row = card.rows.emplace_back(UsageRow{kind, owner});
    for (const auto one : classes) row.classes.push_back(class_usage(one, tally, coverage));
    if (kind != RowKind::owner || billed == Billed::clients) return;
    row.vf_hours = static_cast<double>(tally.vf_us) / hour_us;
    if (tally.quota_gib_us >= 0) row.quota_gib_hours = tally.quota_gib_us / hour_us;
  };
  Tally rest{sums.total.busy_us, sums.unowned.peaks};
  for (const auto& [owner, tally] : sums.owners) {
    if (owner != Owner{}) add_row(RowKind::owner, owner, tally, sums.of_owners);
    std::ranges::transform(rest.busy_us, tally.busy_us, rest.busy_us.begin(),
                           [](auto left, auto used) { return left - std::min(left, used); });
  }
  if (sums.owners.contains({})) add_row(RowKind::pf, {}, sums.owners.at({}), sums.of_owners);
  add_row(RowKind::unowned, {}, rest, sums.of_engines);
  add_row(RowKind::total, {}, sums.total, sums.of_engines);
  return card;
}

}  // namespace

void Sums::add(const Sums& more) {
  if (backend.empty()) backend = more.backend;
  simulated |= more.simulated;
  for (const auto& [name, stretch] : more.streams) streams[name].add(stretch);
  for (const auto& [key, other] : more.cards) {
    auto& card = cards[key];
    card.identity = other.identity;
    if (other.reason) card.reason = other.reason;
    add_to(card.of_engines, other.of_engines);
    add_to(card.of_owners, other.of_owners);
    for (const auto& [owner, tally] : other.owners) add_to(card.owners[owner], tally);
    add_to(card.unowned, other.unowned);
    add_to(card.total, other.total);
  }
}

Usage Sums::usage(Billed billed) const {
  const auto whole = whole_of(streams);
  Usage usage{whole.first, whole.last, seconds_of(whole.elapsed_us), backend, simulated, billed};
  for (const auto& [key, card] : cards) {
    usage.cards.push_back(card_usage(key.first, card, whole.elapsed_us, billed));
  }
  return usage;
}

}  // namespace zes::top
