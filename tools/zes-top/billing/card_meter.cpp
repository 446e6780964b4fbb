#include "zes-top/billing/card_meter.hpp"

#include <utility>

#include "support/stuck_counter.hpp"
#include "zes-top/model/accounts.hpp"
#include "zes-top/model/sampler.hpp"

namespace zes::top {
namespace {

using Times = ByClass<std::uint64_t>;
using Shares = ByClass<double>;  // negative if unknown

constexpr Shares no_shares = Tally{}.peaks;

std::uint64_t part_of(std::uint64_t time_us, double part) {
  return part == 1 ? time_us : static_cast<std::uint64_t>(static_cast<double>(time_us) * part);
}

void add_times(Times& sums, const Times& more) {
  for (std::size_t index = 0; index < sums.size(); ++index) sums[index] += more[index];
}

Shares shares_of(const Times& used_us, const Times& room_us) {
  auto shares = no_shares;
  for (std::size_t index = 0; index < shares.size(); ++index) {
    if (room_us[index] == 0) continue;
    shares[index] = static_cast<double>(used_us[index]) / static_cast<double>(room_us[index]);
  }
  return shares;
}

void add_shares(Shares& sums, const Shares& more) {
  for (std::size_t index = 0; index < sums.size(); ++index) {
    if (more[index] >= 0) sums[index] = std::max(sums[index], 0.0) + more[index];
  }
}

void raise_peaks(Tally& tally, const Shares& shares) {
  for (std::size_t index = 0; index < shares.size(); ++index) {
    tally.peaks[index] = std::max(tally.peaks[index], std::min(shares[index], 1.0));
  }
}

// The shares of one interval. An owner may have several functions or processes.
class Peaks {
 public:
  void add(Tally& owner, const Shares& shares) {
    auto known = std::ranges::find(owners_, &owner, &Entry::first);
    if (known == owners_.end()) known = owners_.emplace(known, &owner, no_shares);
    add_shares(known->second, shares);
  }

  // `rest` is the card's.
  void raise(Shares rest, CardSums& sums) const {
    raise_peaks(sums.total, rest);
    for (const auto& [owner, shares] : owners_) {
      raise_peaks(*owner, shares);
      for (std::size_t index = 0; index < rest.size(); ++index) {
        if (rest[index] >= 0)
          rest[index] = std::max(0.0, rest[index] - std::max(shares[index], 0.0));
      }
    }
    raise_peaks(sums.unowned, rest);
  }

 private:
  using Entry = std::pair<Tally*, Shares>;
  std::vector<Entry> owners_;
};

// Null if it has none. A PF without one is the host's.
const Owner* owner_of(const CardState& card, std::size_t number) {
  static const Owner the_host;
  if (card.functions && number < card.functions->size()) {
    const auto& known = (*card.functions)[number].owner;
    if (known) {
      if (const auto& owner = *known) return &*owner;
    }
  }
  return number == 0 ? &the_host : nullptr;
}

// A class in which the function's counter was stuck all through the interval has no share.
void drop_stuck(const CardMeter::Interval& interval, std::size_t number, Shares& shares,
                CardSums& sums) {
  const auto& after = *interval.after.totals;
  if (after.stuck_us.empty() || interval.before == nullptr || !interval.before->totals) return;
  const auto& before = *interval.before->totals;
  for (std::size_t engine = 0; engine < after.stuck_us.size(); ++engine) {
    const bool was_known =
        engine < before.stuck_us.size() && number < before.stuck_us[engine].size();
    const auto stuck_us =
        after.stuck_us[engine][number] - (was_known ? before.stuck_us[engine][number] : 0);
    if (stuck_us == 0 || stuck_us != after.timestamp_us - before.timestamp_us) continue;
    const auto& id = (*interval.after.engines)[engine];
    shares.at(index_of(id.engine_class)) = -1;
    sums.reason = stuck_counter(static_cast<std::uint32_t>(number), id);
  }
}

void add_reservation(const FunctionState& vf, std::uint64_t time_us, Tally& tally) {
  tally.vf_us += time_us;
  if (!vf.vram_quota_bytes) return;
  const double gib = static_cast<double>(*vf.vram_quota_bytes) / (1U << 30U);
  tally.quota_gib_us = std::max(0.0, tally.quota_gib_us) + gib * static_cast<double>(time_us);
}

// For how long the totals of both ends can be compared; 0 if they cannot.
std::uint64_t comparable_us(const CardMeter::Interval& interval) {
  const auto* before = interval.before;
  const auto& after = interval.after;
  if (before == nullptr || !before->totals || before->unobserved_us != after.unobserved_us ||
      before->discontinuities != after.discontinuities) {
    return 0;
  }
  return static_cast<std::uint64_t>(
      elapsed_between(before->totals->timestamp_us, after.totals->timestamp_us).value_or(0));
}

}  // namespace

void CardMeter::add(const Interval& interval, Billed billed, CardSums& sums) {
  auto own = interval;
  const auto& card = interval.after;
  if ((own.before != nullptr && !can_follow(*own.before, card)) ||
      (card.totals && !engines_.empty() && *card.engines != engines_)) {
    own.before = nullptr;
  }
  if (own.before == nullptr) {
    auto tenures = std::move(tenures_);
    *this = {};
    tenures_ = std::move(tenures);
  }
  auto& identity = sums.identity;
  identity.address = card.info.address;
  identity.name = card.info.name;
  identity.driver = card.info.driver;
  if (card.engines) identity.engines = *card.engines;

  const auto steps = take_steps(own);
  cover(of_engines_, own, sums.of_engines);
  add_times(sums.total.busy_us, steps.total_us);
  billed == Billed::owners ? bill_owners(own, steps, sums) : bill_clients(own, steps, sums);
}

CardMeter::Steps CardMeter::take_steps(const Interval& interval) {
  Steps steps;
  if (!interval.after.totals) return steps;
  const auto& totals = *interval.after.totals;
  if (engines_.empty()) engines_ = *interval.after.engines;
  // A counter's first value is only a starting point.
  const auto step = [&](std::vector<std::uint64_t>& known, std::size_t index, std::uint64_t value) {
    if (index == known.size()) known.push_back(value);
    return part_of(value - std::min(value, std::exchange(known[index], value)), interval.part);
  };
  const auto room_us = part_of(comparable_us(interval), interval.part);
  function_busy_us_.resize(engines_.size());
  for (std::size_t engine = 0; engine < engines_.size(); ++engine) {
    const auto index = index_of(engines_[engine].engine_class);
    steps.total_us.at(index) += step(busy_us_, engine, totals.busy_us[engine]);
    steps.room_us.at(index) += room_us;
    if (!totals.function_busy_us) continue;
    const auto& row = (*totals.function_busy_us)[engine];
    steps.function_us.resize(row.size());
    for (std::size_t number = 0; number < row.size(); ++number) {
      steps.function_us[number][index] += step(function_busy_us_[engine], number, row[number]);
    }
  }
  return steps;
}

void CardMeter::cover(std::optional<Milestone>& last, const Interval& interval,
                      Coverage& coverage) {
  const auto& card = interval.after;
  if (!card.totals || card.totals->busy_us.empty()) return;
  const Milestone now{card.discontinuities, card.totals->timestamp_us};
  if (last && last->discontinuities == now.discontinuities &&
      last->timestamp_us < now.timestamp_us) {
    const auto step_us = part_of(now.timestamp_us - last->timestamp_us, interval.part);
    coverage.time_us += step_us;
    for (const auto& engine : *card.engines)
      coverage.engine_time_us.at(index_of(engine.engine_class)) += step_us;
  }
  last = now;
}

// An interval goes to the owner at its start. Without one it is held, in case the last one is back.
void CardMeter::bill_function(const Interval& interval, std::size_t number, const Times& used_us,
                              CardSums& sums) {
  const auto* owner = owner_of(interval.after, number);
  auto& tenure = tenures_[number];
  const bool is_same = tenure && owner != nullptr && *owner == tenure->owner;
  if (tenure) {
    add_times(tenure->held_us, used_us);
    if (tenure->unseen == interval.length || (is_same && tenure->unseen <= unknown_owner_grace)) {
      add_times(sums.owners[tenure->owner].busy_us, std::exchange(tenure->held_us, {}));
    }
    if (is_same) {
      tenure->unseen = {};
      tenure->held_us = {};
    }
  }
  if (owner == nullptr || is_same) return;
  tenure = {*owner};
  sums.owners.try_emplace(*owner);
}

void CardMeter::bill_owners(const Interval& interval, const Steps& steps, CardSums& sums) {
  const auto& card = interval.after;
  if (const auto readable = check_readable(card, true)) {
    cover(of_owners_, interval, sums.of_owners);
  } else {
    sums.reason = readable.error();
  }
  tenures_.resize(std::max(tenures_.size(), steps.function_us.size()));
  for (std::size_t number = 0; number < tenures_.size(); ++number) {
    auto& tenure = tenures_[number];
    if (tenure) tenure->unseen += interval.length;
    if (number < steps.function_us.size()) {
      bill_function(interval, number, steps.function_us[number], sums);
    } else if (const auto* owner = owner_of(card, number);
               owner != nullptr && tenure && *owner != tenure->owner) {
      tenure.reset();  // the counters' next step is not the last owner's alone
    }
  }

  // Like its time, an interval's share goes to the owner at its start.
  Peaks peaks;
  const auto* before = interval.before;
  const auto functions = before != nullptr && before->functions ? before->functions->size() : 0;
  for (std::size_t number = 0; number < functions; ++number) {
    const auto* owner = owner_of(*before, number);
    if (owner == nullptr) continue;
    auto& tally = sums.owners[*owner];
    const auto length_us = part_of(interval.length.count(), interval.reserved_part);
    if (number > 0) add_reservation((*before->functions)[number], length_us, tally);
    if (number >= steps.function_us.size() || !check_readable(*before, true)) continue;
    auto shares = shares_of(steps.function_us[number], steps.room_us);
    drop_stuck(interval, number, shares, sums);
    peaks.add(tally, shares);
  }
  peaks.raise(shares_of(steps.total_us, steps.room_us), sums);
}

// A process counts from its first snapshot to its last. It may be known where the engines are not.
void CardMeter::bill_clients(const Interval& interval, const Steps& steps, CardSums& sums) {
  const auto& card = interval.after;
  if (!card.totals) sums.reason = card.totals.error();
  Peaks peaks;
  if (!card.processes) {
    sums.reason = card.processes.error();
    return peaks.raise(shares_of(steps.total_us, steps.room_us), sums);
  }
  Times engines{};
  for (const auto one : engine_classes) engines.at(index_of(one)) = engines_behind({}, one, card);
  for (const auto& process : *card.processes) {
    auto& tally = sums.owners[payer_of(process.owner, process.name)];
    const auto known = std::ranges::lower_bound(processes_, process.pid, {}, &ProcessState::pid);
    const bool is_same = known != processes_.end() && known->pid == process.pid &&
                         known->since_us == process.since_us;
    auto shares = no_shares;
    for (const auto engine_class : engine_classes) {
      const auto index = index_of(engine_class);
      const std::uint64_t behind = engines_behind(process, engine_class, card);
      engines.at(index) = std::max(engines.at(index), behind);
      const auto to = process.busy_us.at(index);
      const auto from = is_same ? known->busy_us.at(index) : std::nullopt;
      if (!from || !to || *to < *from) continue;
      tally.busy_us.at(index) += part_of((*to - *from) * behind, interval.part);
      shares.at(index) =
          share_between({*from, known->timestamp_us}, {*to, process.timestamp_us}).value_or(-1);
    }
    peaks.add(tally, shares);
  }
  peaks.raise(shares_of(steps.total_us, steps.room_us), sums);
  processes_ = *card.processes;
  if (interval.before == nullptr || !interval.before->processes) return;
  const auto length_us = part_of(interval.length.count(), interval.part);
  sums.of_owners.time_us += length_us;
  for (auto& count : engines) count *= length_us;
  add_times(sums.of_owners.engine_time_us, engines);
}

}  // namespace zes::top
