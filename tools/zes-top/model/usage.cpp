#include "zes-top/model/usage.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace zes::top {
namespace {

// Stands in as the owner of a PF that has none. No real owner lacks a kind.
Owner the_host() { return {}; }

double seconds_of(std::uint64_t time_us) { return static_cast<double>(time_us) / 1e6; }

// Drops the noise that a sum of fractions gathers.
double in_whole_us(double seconds) { return std::round(seconds * 1e6) / 1e6; }

template <typename Value>
std::optional<Value> of_class(const std::map<EngineClass, Value>& values, EngineClass wanted) {
  const auto found = values.find(wanted);
  return found == values.end() ? std::nullopt : std::optional{found->second};
}

void raise_peaks(std::map<EngineClass, double>& peaks, const ClassShares& shares) {
  for (const auto& [engine_class, share] : shares) {
    if (share) peaks[engine_class] = std::max(peaks[engine_class], std::min(*share, 1.0));
  }
}

void add_shares(ClassShares& sums, const ClassShares& more) {
  for (const auto& [engine_class, share] : more) {
    auto& sum = sums.try_emplace(engine_class, 0.0).first->second;
    if (sum) sum = share ? *sum + *share : share;
  }
}

}  // namespace

void UsageCounter::Coverage::extend(const CardState& card, std::uint64_t series) {
  if (!card.totals || card.totals->busy_us.empty()) return;
  const Milestone now{series, card.discontinuities, card.totals->timestamp_us};
  if (last && last->series == now.series && last->discontinuities == now.discontinuities &&
      last->timestamp_us < now.timestamp_us) {
    const auto step_us = now.timestamp_us - last->timestamp_us;
    time_us += step_us;
    for (const auto& engine : *card.engines) engine_time_us[engine.engine_class] += step_us;
  }
  last = now;
}

// Processes may be known where the engines are not.
void UsageCounter::Coverage::extend_by_clients(const CardState& card,
                                               std::chrono::microseconds interval) {
  time_us += interval.count();
  for (const auto engine_class : engine_classes) {
    auto engines = engines_behind({}, engine_class, card);
    for (const auto& process : *card.processes)
      engines = std::max(engines, engines_behind(process, engine_class, card));
    engine_time_us[engine_class] += engines * interval.count();
  }
}

void UsageCounter::Card::add_times(const DeviceSample& sample, const DeviceTotals& totals) {
  for (std::size_t engine = 0; totals.busy_us && engine < totals.busy_us->size(); ++engine) {
    const auto& id = sample.identity.engines[engine];
    const auto busy_us = (*totals.busy_us)[engine];
    total.busy_us[id.engine_class] += busy_us - std::exchange(engine_busy_us[id], busy_us);
  }
}

void UsageCounter::Card::add_bills(const std::map<Owner, ClassTimes>& bills_us) {
  for (const auto& [owner, sums_us] : bills_us) {
    for (const auto& [engine_class, sum_us] : sums_us) {
      // An owner that the accounts had forgotten starts at 0 again.
      const auto before_us = billed_us[owner][engine_class];
      owners[owner].busy_us[engine_class] += sum_us >= before_us ? sum_us - before_us : sum_us;
    }
  }
  billed_us = bills_us;
}

// Like its time, an interval's share goes to the owner at its start.
void UsageCounter::Card::add_function_peaks(const DeviceSample& sample) {
  std::map<Owner, ClassShares> shares;
  for (std::size_t number = 0; number < std::min(functions.size(), sample.functions.size());
       ++number) {
    if (const auto& owner = functions[number].owner) {
      add_shares(shares[*owner], by_class(sample.identity.engines, sample.functions[number].busy));
    }
  }
  add_peaks(sample, shares);

  functions.clear();
  for (const auto& function : sample.functions) {
    functions.push_back(function.identity);
    if (function.identity.owner) owners.try_emplace(*function.identity.owner);
  }
}

void UsageCounter::Card::add_client_peaks(const DeviceSample& sample) {
  std::map<Owner, ClassShares> shares;
  for (const auto& process : sample.processes.value_or(std::vector<ProcessSample>{})) {
    add_known(shares[payer_of(process.owner, process.name)], process.busy);
  }
  add_peaks(sample, shares);
}

void UsageCounter::Card::add_peaks(const DeviceSample& sample,
                                   const std::map<Owner, ClassShares>& shares) {
  auto rest = by_class(sample.identity.engines, sample.busy);
  raise_peaks(total.peaks, rest);
  for (const auto& [owner, used] : shares) {
    raise_peaks(owners[owner].peaks, used);
    for (const auto& [engine_class, share] : used) {
      const auto left = rest.find(engine_class);
      if (left != rest.end() && left->second) *left->second -= share.value_or(0);
    }
  }
  raise_peaks(unowned.peaks, rest);
}

CardUsage UsageCounter::Card::usage(double duration_s) const {
  CardUsage card{.identity = identity,
                 .measured_s = seconds_of(std::max(of_engines.time_us, of_owners.time_us)),
                 .reason = reason};
  card.unknown_s = in_whole_us(std::max(0.0, duration_s - card.measured_s));
  std::set<EngineClass> classes;
  for (const auto& engine : identity.engines) classes.insert(engine.engine_class);
  for (const auto& [engine_class, time_us] : total.busy_us) classes.insert(engine_class);
  for (const auto& [owner, tally] : owners) {
    for (const auto& [engine_class, time_us] : tally.busy_us) classes.insert(engine_class);
  }

  const auto add_row = [&](RowKind kind, const Owner& owner, const Tally& tally,
                           const Coverage& coverage) {
    auto& row = card.rows.emplace_back(UsageRow{kind, owner});
    for (const auto engine_class : classes) {
      auto& use = row.classes.emplace_back(
          ClassUsage{.engine_class = engine_class, .peak = of_class(tally.peaks, engine_class)});
      const auto busy_us = of_class(tally.busy_us, engine_class).value_or(0);
      if (!use.peak && busy_us == 0) continue;
      use.engine_s = seconds_of(busy_us);
      if (busy_us == 0) use.peak = 0;  // what showed as unowned at first was billed later
      if (const auto room_us = of_class(coverage.engine_time_us, engine_class)) {
        use.mean = std::min(1.0, seconds_of(busy_us) / seconds_of(*room_us));
      }
    }
  };
  Tally rest{total.busy_us, unowned.peaks};
  for (const auto& [owner, tally] : owners) {
    if (owner != the_host()) add_row(RowKind::owner, owner, tally, of_owners);
    for (const auto& [engine_class, busy_us] : tally.busy_us) {
      rest.busy_us[engine_class] -= std::min(busy_us, rest.busy_us[engine_class]);
    }
  }
  if (owners.contains(the_host())) add_row(RowKind::pf, {}, owners.at(the_host()), of_owners);
  add_row(RowKind::unowned, {}, rest, of_engines);
  add_row(RowKind::total, {}, total, of_engines);
  return card;
}

void UsageCounter::add(Sample sample) {
  if (!usage_)
    usage_ = {
        .start = sample.time, .end = sample.time, .backend = sample.backend, .billed = billed_};
  using Seconds = std::chrono::duration<double>;
  const bool continues = sample.interval.count() != 0;
  // Between two streams, only the wall clock tells how long nothing was recorded.
  const Seconds step = continues ? Seconds{sample.interval}
                                 : std::max(Seconds{}, Seconds{sample.time - usage_->end});
  usage_->duration_s += step.count();
  usage_->start = std::min(usage_->start, sample.time);
  usage_->end = std::max(usage_->end, sample.time);
  usage_->simulated |= sample.simulated;
  // To the accounts all long breaks are alike, and no file can make their clock overflow.
  constexpr std::chrono::microseconds long_break = 2 * unknown_owner_grace;
  now_ += continues ? std::min(sample.interval, long_break) : long_break;

  for (auto& device : sample.devices) {
    auto& pf = device.functions.front().identity;
    if (!pf.owner) pf.owner = the_host();
  }
  const auto totals = accounts_.update(sample, now_);
  for (std::size_t index = 0; index < totals.size(); ++index) {
    const auto& device = sample.devices[index];
    const auto& state = sample.snapshot->cards[index];
    auto& card = cards_[device.identity.address];
    card.identity = device.identity;
    card.of_engines.extend(state, device.series);
    card.add_times(device, totals[index]);
    if (billed_ == Billed::clients) {
      const auto& bills = totals[index].client_busy_us;
      if (std::exchange(card.had_processes, bills.has_value()) && bills)
        card.of_owners.extend_by_clients(state, sample.interval);
      bills.map([&](const auto& sums_us) { card.add_bills(sums_us); });
      if (!bills || !state.totals) card.reason = bills ? state.totals.error() : bills.error();
      card.add_client_peaks(device);
      continue;
    }
    if (const auto& by_function = totals[index].function_busy_us) {
      card.of_owners.extend(state, device.series);
      card.add_bills(totals[index].owner_busy_us);
    } else {
      card.reason = by_function.error();
    }
    for (const auto& function : device.functions) {
      for (const auto engine : function.stuck_engines) card.reason = function.busy[engine].error();
    }
    card.add_function_peaks(device);
  }
}

Usage UsageCounter::usage() const {
  auto usage = usage_.value_or(Usage{});
  usage.duration_s = in_whole_us(usage.duration_s);
  for (const auto& [address, card] : cards_) usage.cards.push_back(card.usage(usage.duration_s));
  return usage;
}

}  // namespace zes::top
