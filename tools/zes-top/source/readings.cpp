#include "zes-top/source/readings.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "support/text.hpp"

namespace zes::top {
namespace {

template <typename T>
Result<T> tamed(const Result<T>& result) {
  return result ? result : fail(shown(result.error()));
}

void add_functions(DeviceReading& reading, const CardState& card) {
  if (!card.functions) {
    reading.problem = shown(card.functions.error());
    reading.functions = {{.address = card.info.address}};
    if (reading.problem->cause == Cause::lost) reading.state = DeviceState::lost;
    return;
  }
  for (std::uint32_t number = 0; const auto& function : *card.functions) {
    auto& identity = reading.functions.emplace_back(FunctionIdentity{number++, function.address});
    if (!function.owner) {
      if (!reading.owners_problem) reading.owners_problem = tamed(function.owner).error();
    } else if (const auto& owner = *function.owner) {
      identity.owner = {printable(owner->kind), printable(owner->name)};
    }
    reading.profiles.push_back({tamed(function.schedule.quantum_ms),
                                tamed(function.schedule.priority).map(printable),
                                tamed(function.vram_quota_bytes)});
  }
}

EntitlementTable entitlement_table(const FunctionTimes& busy_us, const FunctionTimes& entitled_us) {
  EntitlementTable table(busy_us.size());
  for (std::size_t engine = 0; engine < table.size(); ++engine) {
    for (std::size_t function = 0; function < busy_us[engine].size(); ++function) {
      table[engine].push_back(
          {.active_us = busy_us[engine][function], .entitled_us = entitled_us[engine][function]});
    }
  }
  return table;
}

void add_totals(DeviceReading& reading, const Result<Totals>& totals) {
  const auto stamped = [&](const std::vector<std::uint64_t>& times_us) {
    std::vector<zes_engine_stats_t> stats;
    stats.reserve(times_us.size());
    for (const auto time_us : times_us) stats.push_back({time_us, totals->timestamp_us});
    return stats;
  };
  if (!totals) {
    reading.totals = fail(shown(totals.error()));
    reading.by_function = fail(reading.totals.error());
  } else {
    reading.totals = stamped(totals->busy_us);
    if (const auto& rows = totals->function_busy_us) {
      for (const auto& row : *rows) reading.by_function->push_back(stamped(row));
      for (auto stats = reading.by_function->begin(); const auto& row : totals->stuck_us) {
        for (auto cell = stats++->begin(); const auto stuck_us : row) cell++->timestamp -= stuck_us;
      }
    } else {
      reading.by_function = fail(shown(rows.error()));
    }
  }
  if (reading.functions.size() == 1) return;
  reading.entitlements = reading.by_function.and_then([&](const auto& /*rows*/) {
    return tamed(totals->entitled_us).map([&](const auto& entitled_us) {
      return entitlement_table(*totals->function_busy_us, entitled_us);
    });
  });
}

SensorStates printable_sensors(SensorStates states) {
  for_each_list(states, [](auto& list) {
    list = tamed(list);
    if (!list) return;
    for (auto& sensor : *list) sensor.value = tamed(sensor.value);
  });
  return states;
}

std::vector<zes_shim_process_t> process_readings(const std::vector<ProcessState>& states) {
  std::vector<zes_shim_process_t> processes;
  for (const auto& state : states) {
    auto& process = processes.emplace_back(
        zes_shim_process_t{.pid = state.pid,
                           .memory_bytes = state.memory_bytes.value_or(ZES_SHIM_UNKNOWN),
                           .since_us = state.since_us,
                           .timestamp_us = state.timestamp_us});
    std::ranges::copy(utf8_prefix(state.name, sizeof process.name - 1), process.name);
    std::ranges::transform(state.busy_us, process.busy_us,
                           [](const auto& time_us) { return time_us.value_or(ZES_SHIM_UNKNOWN); });
  }
  return processes;
}

}  // namespace

Error shown(const Error& error) {
  return {error.cause, printable(error.reason), printable(error.remedy)};
}

DeviceReading reading_of(const CardState& card) {
  DeviceReading reading{
      .identity = {card.info.address, printable(card.info.name), printable(card.info.driver),
                   card.engines.value_or(std::vector<EngineId>{})},
      .discontinuities_before = card.discontinuities,
      .discontinuities_after = card.discontinuities,
      .unobserved_us = card.unobserved_us,
      .processes = card.processes.map(process_readings).map_error(shown),
      .source = printable(card.source),
      .sensors = printable_sensors(card.sensors),
      .card = card.info};
  if (card.power == PowerState::asleep) reading.state = DeviceState::asleep;
  if (card.power == PowerState::unobserved) reading.state = DeviceState::unobserved;
  add_functions(reading, card);
  if (!card.engines) reading.problem = shown(card.engines.error());
  add_totals(reading, card.totals);
  return reading;
}

}  // namespace zes::top
