#include "zes-top/model/accounts.hpp"

#include <algorithm>
#include <span>

namespace zes::top {
namespace {

void add_time(auto& sums, EngineClass engine_class, std::uint64_t time_us) {
  auto& sum = sums.at(static_cast<std::size_t>(engine_class));
  sum = sum.value_or(0) + time_us;
}

void add_times(auto& sums, const auto& more) {
  for (const auto engine_class : engine_classes) {
    if (const auto time_us = more.at(static_cast<std::size_t>(engine_class)))
      add_time(sums, engine_class, *time_us);
  }
}

std::map<Owner, ClassTimes> times_of(const auto& bills) {
  std::map<Owner, ClassTimes> owners;
  for (const auto& [owner, bill] : bills) {
    auto& times = owners[owner];
    for (const auto engine_class : engine_classes) {
      if (const auto time_us = bill.busy_us.at(static_cast<std::size_t>(engine_class)))
        times[engine_class] = *time_us;
    }
  }
  return owners;
}

template <typename T>
T& grown_to(std::vector<T>& items, std::size_t index) {
  if (index >= items.size()) items.resize(index + 1);
  return items[index];
}

// Turns a table of the driver's into one of sums. `sums_of` gets an engine's index.
Result<FunctionTimes> summed(Result<FunctionTimes> table, auto sums_of) {
  for (std::size_t engine = 0; table && engine < table->size(); ++engine) {
    for (auto sum = sums_of(engine).begin(); auto& time_us : (*table)[engine])
      time_us = sum++->sum();
  }
  return table;
}

}  // namespace

void Accounts::Device::restart() {
  for (auto& [id, sums] : engines) {
    sums.busy.restart();
    for (auto& sum : sums.function_busy) sum.restart();
    for (auto& sum : sums.entitled) sum.restart();
  }
  for (auto& [id, meter] : meters) meter.sum.restart();
  processes.clear();
}

void Accounts::post(const Sample& sample, Time now) {
  for (auto card = sample.snapshot->cards.begin(); const auto& outline : sample.devices) {
    auto& device = devices_[card->info.address];
    add(device, outline, *card, now);
    add_energy(device, sample, outline);
    bill_clients(device, *card, now);
    if (card->processes && card->totals) add_unexplained(device);
    ++card;
  }
  expire(&Device::bills, now);
  expire(&Device::client_bills, now);
  previous_ = now;
}

std::vector<DeviceTotals> Accounts::totals(const Sample& sample) const {
  std::vector<DeviceTotals> all;
  all.reserve(sample.devices.size());
  for (const auto& card : sample.snapshot->cards) {
    all.push_back(totals_of(devices_.at(card.info.address), sample.devices.at(all.size()), card));
  }
  return all;
}

DeviceTotals Accounts::totals_of(const Device& device, const DeviceSample& sample,
                                 const CardState& card) {
  constexpr std::chrono::milliseconds longest_tick{500};
  DeviceTotals totals;
  // A sum that stands still would read as 0 W, so it is left out once that is no pause between
  // ticks.
  for (const auto& [id, meter] : device.meters) {
    if (meter.is_read && meter.still <= longest_tick) totals.energy_uj[id] = meter.sum.sum();
  }
  totals.client_busy_us =
      card.processes.map([&](const auto& /*all*/) { return times_of(device.client_bills); });
  if (!card.totals) {
    totals.busy_us = fail(card.totals.error());
    totals.function_busy_us = fail(card.totals.error());
    return totals;
  }

  const auto sums_of = [&](std::size_t engine) -> const EngineSums& {
    return device.engines.at(sample.identity.engines[engine]);
  };
  for (std::size_t engine = 0; engine < card.totals->busy_us.size(); ++engine)
    totals.busy_us->push_back(sums_of(engine).busy.sum());
  if (card.processes) totals.unexplained_us = device.unexplained_us;
  totals.function_busy_us = summed(card.totals->function_busy_us, [&](auto engine) {
    return std::span{sums_of(engine).function_busy};
  });
  if (!totals.function_busy_us) return totals;  // a sum that stood still would read as idle
  totals.owner_busy_us = times_of(device.bills);
  if (sample.functions.size() > 1) {
    totals.entitled_us = summed(card.totals->entitled_us,
                                [&](auto engine) { return std::span{sums_of(engine).entitled}; });
  }
  return totals;
}

void Accounts::add(Device& device, const DeviceSample& sample, const CardState& card,
                   Time now) const {
  if (std::exchange(device.series, sample.series) != sample.series) device.restart();
  std::vector<ClassSums> used_us;  // by function
  used_us.reserve(sample.functions.size());
  for (std::size_t engine = 0; card.totals && engine < card.totals->busy_us.size(); ++engine) {
    const auto& [timestamp_us, busy_us, function_us, entitled_us, stuck_us] = *card.totals;
    const auto& id = sample.identity.engines[engine];
    auto& sums = device.engines[id];
    sums.busy.post(busy_us[engine]);
    if (!function_us) continue;
    for (std::size_t function = 0; const auto time_us : (*function_us)[engine]) {
      const auto step_us = grown_to(sums.function_busy, function).post(time_us);
      add_time(grown_to(used_us, function++), id.engine_class, step_us);
    }
    if (!entitled_us || sample.functions.size() <= 1) continue;
    for (std::size_t function = 0; const auto time_us : (*entitled_us)[engine])
      grown_to(sums.entitled, function++).post(time_us);
  }

  for (const auto& function : sample.functions) {
    const auto number = function.identity.number;
    const auto& owner = function.identity.owner;
    if (number < used_us.size()) {
      bill(device, function.identity, used_us[number], now);
    } else if (owner && device.tenures.contains(number) && device.tenures[number].owner != *owner) {
      device.tenures.erase(number);  // the counters' next step is not the last owner's alone
    }
  }
}

void Accounts::add_energy(Device& device, const Sample& sample, const DeviceSample& card) {
  for (auto& [id, meter] : device.meters) meter.is_read = false;
  const auto& sensors = card.sensors;
  if (!sensors.energy_meters) return;
  // Two meters of one domain measure the same thing, so the first stands for both.
  std::map<MeterId, Result<EnergyCount>> meters;
  for (const auto& [tile, scope, count] : *sensors.energy_meters) {
    meters.try_emplace({tile.value_or(0), scope}, count);
  }
  for (const auto& [id, count] : meters) {
    if (!count) continue;
    auto& [sum, still, is_read] = device.meters[id];
    const bool has_power =
        std::ranges::any_of(*sensors.powers, [meter = id](const PowerSample& power) {
          return power.watts && meter == MeterId{power.tile, power.scope};
        });
    still =
        sum.post(count->microjoules) > 0 || has_power ? Clock::duration{} : still + sample.interval;
    is_read = true;
  }
}

// An interval goes to the owner at its start. Without one it is held, in case the last one is back.
void Accounts::bill(Device& device, const FunctionIdentity& function, const ClassSums& used_us,
                    Time now) const {
  if (const auto found = device.tenures.find(function.number); found != device.tenures.end()) {
    auto& [owner, seen, held_us] = found->second;
    add_times(held_us, used_us);
    const bool is_back = function.owner == owner && now - seen <= unknown_owner_grace;
    if (seen == previous_ || is_back) {
      auto& bill = device.bills[owner];
      add_times(bill.busy_us, std::exchange(held_us, {}));
      // A pause of the whole process must not expire the last interval before it is scraped.
      bill.seen = now;
    }
    if (is_back) {
      seen = now;
      return;
    }
  }
  if (!function.owner) return;
  device.tenures[function.number] = {*function.owner, now, {}};
  auto& bill = device.bills[*function.owner];
  bill.seen = now;
  for (const auto engine_class : engine_classes) {
    if (used_us.at(static_cast<std::size_t>(engine_class))) add_time(bill.busy_us, engine_class, 0);
  }
}

// A process counts from its first snapshot to its last.
void Accounts::bill_clients(Device& device, const CardState& card, Time now) {
  if (!card.processes) return;
  auto earlier = std::exchange(device.processes, {});
  for (const auto& state : *card.processes) {
    auto& process = device.processes[state.pid] = earlier[state.pid];
    if (process.since_us != state.since_us) process = {state.since_us};
    auto& bill = device.client_bills[payer_of(state.owner, state.name)];
    bill.seen = now;
    for (const auto engine_class : engine_classes) {
      const auto index = static_cast<std::size_t>(engine_class);
      const auto mean_us = state.busy_us.at(index);
      if (!mean_us) continue;
      const auto step_us =
          process.busy.at(index).post(*mean_us) * engines_behind(state, engine_class, card);
      add_time(bill.busy_us, engine_class, step_us);
      if (card.totals) device.clients_us[engine_class] += step_us;
    }
  }
}

// Clients are read a moment after the engines, so what they leave can step back, and is held.
void Accounts::add_unexplained(Device& device) {
  ClassTimes engines_us;
  for (const auto& [id, sums] : device.engines) engines_us[id.engine_class] += sums.busy.sum();
  for (const auto& [engine_class, busy_us] : engines_us) {
    auto& rest_us = device.unexplained_us[engine_class];
    rest_us = std::max(rest_us, busy_us - std::min(busy_us, device.clients_us[engine_class]));
  }
}

void Accounts::expire(Bills Device::*bills, Time now) {
  struct Departed {
    Device* device;
    Bills::iterator bill;
  };
  std::vector<Departed> departed;
  for (auto& [address, device] : devices_) {
    for (auto bill = (device.*bills).begin(); bill != (device.*bills).end(); ++bill) {
      if (bill->second.seen != now) departed.push_back({&device, bill});
    }
  }
  const auto age = [now](const Departed& owner) { return now - owner.bill->second.seen; };
  std::ranges::sort(departed, {}, age);
  for (std::size_t rank = 0; const auto& owner : departed) {
    if (rank++ >= most_departed_owners || age(owner) >= departed_owner_life) {
      (owner.device->*bills).erase(owner.bill);
    }
  }
}

}  // namespace zes::top
