#include "zes-top/model/accounts.hpp"

#include <algorithm>

namespace zes::top {
namespace {

void add_times(ClassTimes& sums, const ClassTimes& more) {
  for (const auto& [engine_class, time_us] : more) sums[engine_class] += time_us;
}

template <typename T>
T& grown_to(std::vector<T>& items, std::size_t index) {
  if (index >= items.size()) items.resize(index + 1);
  return items[index];
}

// Turns a table of the driver's into one of sums. `sum_of` gets an engine, a function and a time.
template <typename SumOf>
Result<FunctionTimes> summed(Result<FunctionTimes> table, SumOf sum_of) {
  for (std::size_t engine = 0; table && engine < table->size(); ++engine) {
    for (std::size_t function = 0; auto& time_us : (*table)[engine]) {
      time_us = sum_of(engine, function++, time_us);
    }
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

std::vector<DeviceTotals> Accounts::update(const Sample& sample, Time now) {
  std::vector<DeviceTotals> totals;
  for (std::size_t index = 0; index < sample.devices.size(); ++index) {
    const auto& card = sample.snapshot->cards[index];
    auto& device = devices_[card.info.address];
    totals.push_back(add(device, sample.devices[index], card, now));
    add_energy(device, sample, sample.devices[index], totals.back());
    bill_clients(device, card, now);
  }
  expire(&Device::bills, now);
  expire(&Device::client_bills, now);
  for (std::size_t index = 0; index < totals.size(); ++index) {
    const auto& card = sample.snapshot->cards[index];
    auto& device = devices_[card.info.address];
    add_clients(device, card, totals[index]);
    if (!totals[index].function_busy_us) continue;  // a sum that stood still would read as idle
    for (const auto& [owner, bill] : device.bills)
      totals[index].owner_busy_us.emplace(owner, bill.busy_us);
  }
  previous_ = now;
  return totals;
}

DeviceTotals Accounts::add(Device& device, const DeviceSample& sample, const CardState& card,
                           Time now) const {
  if (std::exchange(device.series, sample.series) != sample.series) device.restart();
  const auto& ids = sample.identity.engines;
  DeviceTotals totals;
  std::vector<ClassTimes> used_us;  // by function
  if (!card.totals) {
    totals.busy_us = fail(card.totals.error());
    totals.function_busy_us = fail(card.totals.error());
  } else {
    for (const auto busy_us : card.totals->busy_us) {
      auto& sum = device.engines[ids[totals.busy_us->size()]].busy;
      sum.post(busy_us);
      totals.busy_us->push_back(sum.sum());
    }
    totals.function_busy_us =
        summed(card.totals->function_busy_us, [&](auto engine, auto function, auto us) {
          auto& sum = grown_to(device.engines[ids[engine]].function_busy, function);
          grown_to(used_us, function)[ids[engine].engine_class] += sum.post(us);
          return sum.sum();
        });
  }
  if (totals.function_busy_us && sample.functions.size() > 1) {
    totals.entitled_us = summed(card.totals->entitled_us, [&](auto engine, auto function, auto us) {
      auto& sum = grown_to(device.engines[ids[engine]].entitled, function);
      sum.post(us);
      return sum.sum();
    });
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
  return totals;
}

// A sum that stands still would read as 0 W, so it is left out once that is no pause between ticks.
void Accounts::add_energy(Device& device, const Sample& sample, const DeviceSample& card,
                          DeviceTotals& totals) {
  constexpr std::chrono::milliseconds longest_tick{500};
  const auto& sensors = card.sensors;
  if (!sensors.energy_meters) return;
  // Two meters of one domain measure the same thing, so the first stands for both.
  std::map<MeterId, Result<EnergyCount>> meters;
  for (const auto& [tile, scope, count] : *sensors.energy_meters) {
    meters.try_emplace({tile.value_or(0), scope}, count);
  }
  for (const auto& [id, count] : meters) {
    if (!count) continue;
    auto& [sum, still] = device.meters[id];
    const bool has_power =
        std::ranges::any_of(*sensors.powers, [meter = id](const PowerSample& power) {
          return power.watts && meter == MeterId{power.tile, power.scope};
        });
    still =
        sum.post(count->microjoules) > 0 || has_power ? Clock::duration{} : still + sample.interval;
    if (still <= longest_tick) totals.energy_uj[id] = sum.sum();
  }
}

// An interval goes to the owner at its start. Without one it is held, in case the last one is back.
void Accounts::bill(Device& device, const FunctionIdentity& function, const ClassTimes& used_us,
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
  }
  if (!function.owner) return;
  device.tenures[function.number] = {*function.owner, now, {}};
  auto& bill = device.bills[*function.owner];
  bill.seen = now;
  for (const auto& [engine_class, time_us] : used_us) bill.busy_us.try_emplace(engine_class, 0);
}

// A process counts from its first snapshot to its last.
void Accounts::bill_clients(Device& device, const CardState& card, Time now) {
  if (!card.processes) return;
  auto earlier = std::exchange(device.processes, {});
  for (const auto& state : *card.processes) {
    auto& process = device.processes[state.pid] = std::move(earlier[state.pid]);
    if (process.since_us != state.since_us) process = {state.since_us};
    auto& bill = device.client_bills[payer_of(state.owner, state.name)];
    bill.seen = now;
    for (const auto engine_class : engine_classes) {
      const auto mean_us = state.busy_us.at(static_cast<std::size_t>(engine_class));
      if (!mean_us) continue;
      const auto step_us =
          process.busy[engine_class].post(*mean_us) * engines_behind(state, engine_class, card);
      bill.busy_us[engine_class] += step_us;
      if (card.totals) device.clients_us[engine_class] += step_us;
    }
  }
}

// Clients are read a moment after the engines, so what they leave can step back, and is held.
void Accounts::add_clients(Device& device, const CardState& card, DeviceTotals& totals) {
  if (!card.processes) {
    totals.client_busy_us = fail(card.processes.error());
    return;
  }
  for (const auto& [owner, bill] : device.client_bills)
    totals.client_busy_us->emplace(owner, bill.busy_us);
  if (!totals.busy_us) return;
  ClassTimes engines_us;
  for (const auto& [id, sums] : device.engines) engines_us[id.engine_class] += sums.busy.sum();
  for (const auto& [engine_class, busy_us] : engines_us) {
    auto& rest_us = device.unexplained_us[engine_class];
    rest_us = std::max(rest_us, busy_us - std::min(busy_us, device.clients_us[engine_class]));
  }
  totals.unexplained_us = device.unexplained_us;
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
