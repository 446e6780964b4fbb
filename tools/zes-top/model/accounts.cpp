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

// Turns a table of the driver's into one of sums. `sum_of` gets an engine, a function and a cell.
template <typename Table, typename SumOf>
Result<TimeTable> summed(const Result<Table>& table, SumOf sum_of) {
  if (!table) return fail(table.error());
  TimeTable sums(table->size());
  for (std::size_t engine = 0; engine < sums.size(); ++engine) {
    for (const auto& cell : (*table)[engine]) {
      sums[engine].push_back(sum_of(engine, sums[engine].size(), cell));
    }
  }
  return sums;
}

}  // namespace

std::uint64_t Accounts::Sum::advance(std::uint64_t value, std::uint64_t card) {
  const auto step = card == last_card && value > last ? value - last : 0;
  total += step;
  last = value;
  last_card = card;
  return step;
}

std::vector<DeviceTotals> Accounts::update(const Sample& sample,
                                           std::span<const DeviceReading* const> readings,
                                           Time now) {
  std::vector<DeviceTotals> totals;
  for (std::size_t index = 0; index < readings.size(); ++index) {
    const auto& device = sample.devices[index];
    totals.push_back(add(devices_[device.identity.address], device, *readings[index], now));
  }
  expire(now);
  for (std::size_t index = 0; index < totals.size(); ++index) {
    if (!totals[index].function_busy_us) continue;  // a sum that stood still would read as idle
    for (const auto& [owner, bill] : devices_[sample.devices[index].identity.address].bills) {
      totals[index].owner_busy_us.emplace(owner, bill.busy_us);
    }
  }
  previous_ = now;
  return totals;
}

DeviceTotals Accounts::add(Device& device, const DeviceSample& sample, const DeviceReading& reading,
                           Time now) const {
  if (std::exchange(device.handle, reading.handle) != reading.handle) ++device.card;
  const auto& ids = reading.identity.engines;
  DeviceTotals totals;

  totals.busy_us = reading.totals.map([&](const auto& engines) {
    std::vector<std::uint64_t> sums;
    for (const auto& stats : engines) {
      auto& sum = device.engines[ids[sums.size()]].busy;
      sum.advance(stats.activeTime, device.card);
      sums.push_back(sum.total);
    }
    return sums;
  });

  std::vector<ClassTimes> used_us;  // by function
  totals.function_busy_us =
      summed(reading.by_function, [&](std::size_t engine, std::size_t function, const auto& cell) {
        auto& sum = grown_to(device.engines[ids[engine]].function_busy, function);
        grown_to(used_us, function)[ids[engine].engine_class] +=
            sum.advance(cell.activeTime, device.card);
        return sum.total;
      });
  for (const auto& function : sample.functions) {
    const auto number = function.identity.number;
    const auto& owner = function.identity.owner;
    if (number < used_us.size()) {
      bill(device, function.identity, used_us[number], now);
    } else if (owner && device.tenures.contains(number) && device.tenures[number].owner != *owner) {
      device.tenures.erase(number);  // the counters' next step is not the last owner's alone
    }
  }

  if (reading.entitlements) {
    totals.entitled_us = summed(
        *reading.entitlements, [&](std::size_t engine, std::size_t function, const auto& cell) {
          auto& sum = grown_to(device.engines[ids[engine]].entitled, function);
          sum.advance(cell.entitled_us, device.card);
          return sum.total;
        });
  }

  // Two meters of one domain measure the same thing, so the first stands for both.
  std::map<MeterId, Result<EnergyCount>> meters;
  if (const auto& all = reading.sensors.energy_meters) {
    for (const auto& [tile, scope, count] : *all)
      meters.try_emplace({tile.value_or(0), scope}, count);
  }
  for (const auto& [id, counter] : meters) {
    if (!counter) continue;
    const bool is_new = !device.meters.contains(id);
    auto& sum = device.meters[id];
    // A sum that stood still would read as 0 W.
    if (sum.advance(counter->microjoules, device.card) > 0 || is_new || reading.simulated)
      totals.energy_uj[id] = sum.total;
  }
  return totals;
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

void Accounts::expire(Time now) {
  struct Departed {
    Device* device;
    std::map<Owner, Bill>::iterator bill;
  };
  std::vector<Departed> departed;
  for (auto& [address, device] : devices_) {
    for (auto bill = device.bills.begin(); bill != device.bills.end(); ++bill) {
      if (bill->second.seen != now) departed.push_back({&device, bill});
    }
  }
  const auto age = [now](const Departed& owner) { return now - owner.bill->second.seen; };
  std::ranges::sort(departed, {}, age);
  for (std::size_t rank = 0; const auto& owner : departed) {
    if (rank++ >= most_departed_owners || age(owner) >= departed_owner_life) {
      owner.device->bills.erase(owner.bill);
    }
  }
}

}  // namespace zes::top
