#include "zes-top/source/snapshots.hpp"

#include <algorithm>
#include <ranges>

#include "snapshot/codec.hpp"

namespace zes::top {
namespace {

template <typename Cell, typename Time>
Result<FunctionTimes> function_times(const Result<std::vector<std::vector<Cell>>>& table,
                                     std::size_t functions, Time Cell::*time) {
  if (!table) return fail(table.error());
  FunctionTimes times;
  for (const auto& row : *table) {
    if (row.size() != functions) return fail(Cause::unavailable, "the VFs changed in mid-reading");
    auto& cells = times.emplace_back();
    for (const auto& cell : row) cells.push_back(cell.*time);
  }
  return times;
}

// Empty if no function's timestamp is behind.
FunctionTimes stuck_times(const std::vector<std::vector<zes_engine_stats_t>>& rows,
                          std::uint64_t timestamp_us) {
  const auto is_behind = [&](const auto& stats) { return stats.timestamp < timestamp_us; };
  FunctionTimes times;
  if (std::ranges::none_of(rows | std::views::join, is_behind)) return times;
  for (const auto& row : rows) {
    auto& cells = times.emplace_back();
    for (const auto& stats : row)
      cells.push_back(is_behind(stats) ? timestamp_us - stats.timestamp : 0);
  }
  return times;
}

Result<Totals> totals_state(const DeviceReading& reading) {
  if (!reading.totals) return fail(reading.totals.error());
  Totals totals;
  for (const auto& engine : *reading.totals) {
    totals.timestamp_us = engine.timestamp;
    totals.busy_us.push_back(engine.activeTime);
  }
  const auto count = reading.functions.size();
  totals.function_busy_us =
      function_times(reading.by_function, count, &zes_engine_stats_t::activeTime);
  if (totals.function_busy_us)
    totals.stuck_us = stuck_times(*reading.by_function, totals.timestamp_us);
  totals.entitled_us =
      reading.entitlements
          ? function_times(*reading.entitlements, count, &zes_shim_entitlement_t::entitled_us)
          : fail(Cause::unsupported, count == 1 ? "no VFs are enabled" : "not asked for");
  return totals;
}

Result<std::vector<FunctionState>> function_states(const DeviceSample& device) {
  if (device.state == DeviceState::lost) {
    const bool says_so = device.problem && device.problem->cause == Cause::lost;
    return fail(says_so ? *device.problem : Error{Cause::lost, "the device is unbound or removed"});
  }
  if (device.problem && !device.identity.engines.empty()) return fail(*device.problem);
  std::vector<FunctionState> states;
  for (const auto& function : device.functions) {
    const auto& [number, address, owner] = function.identity;
    const auto& [quantum_ms, priority, vram_quota_bytes] = function.profile;
    auto& state = states.emplace_back(FunctionState{
        .address = address,
        .schedule = {quantum_ms.map([](auto ms) { return static_cast<std::uint32_t>(ms); }),
                     priority},
        .vram_quota_bytes = vram_quota_bytes});
    if (owner) {
      state.owner = Owner{owner->kind, owner->name};
    } else if (number != 0 && device.owners_problem) {
      state.owner = fail(*device.owners_problem);
    }
  }
  return states;
}

std::vector<ProcessState> process_states(const std::vector<zes_shim_process_t>& processes) {
  const auto known = [](std::uint64_t number) {
    return number == ZES_SHIM_UNKNOWN ? std::nullopt : std::optional{number};
  };
  std::vector<ProcessState> states;
  for (const auto& process : processes) {
    states.push_back({process.pid, process.name, known(process.memory_bytes), process.since_us,
                      process.timestamp_us});
    std::ranges::transform(process.busy_us, states.back().busy_us.begin(), known);
  }
  return states;
}

CardState card_state(const DeviceSample& device, const DeviceReading& reading) {
  CardState card{.info = reading.card,
                 .engines = reading.identity.engines,
                 .functions = function_states(device),
                 .discontinuities = reading.discontinuities_after,
                 .unobserved_us = reading.unobserved_us,
                 .source = reading.source,
                 .totals = totals_state(reading),
                 .sensors = reading.sensors,
                 .processes = reading.processes.map(process_states)};
  if (card.sensors.clocks && card.sensors.clocks->empty()) {
    card.sensors = no_sensors({Cause::unsupported, "not asked for"});
  }
  if (card.engines->empty() && reading.problem) card.engines = fail(*reading.problem);
  if (!card.functions && card.totals) {
    card.totals->function_busy_us = card.totals->entitled_us = fail(card.functions.error());
    card.totals->stuck_us.clear();
  }
  if (reading.state == DeviceState::asleep) card.power = PowerState::asleep;
  if (reading.state == DeviceState::unobserved) card.power = PowerState::unobserved;
  return card;
}

}  // namespace

SnapshotMaker::SnapshotMaker(std::chrono::milliseconds interval)
    : stream_{new_stream_id()}, interval_{interval} {}

Snapshot SnapshotMaker::make(const Sample& sample, std::span<const DeviceReading* const> readings) {
  const auto taken = readings.empty() ? std::chrono::steady_clock::now() : sample.taken;
  if (!begun_) begun_ = taken;
  Snapshot snapshot{.stream = stream_,
                    .time = sample.time,
                    .elapsed = std::chrono::round<std::chrono::microseconds>(taken - *begun_),
                    .interval = interval_,
                    .backend = sample.backend,
                    .simulated = sample.simulated};
  for (std::size_t index = 0; const auto* reading : readings) {
    auto& occupant =
        occupants_.try_emplace(reading->identity.address, Occupant{reading->handle}).first->second;
    if (occupant.handle != reading->handle) occupant = {reading->handle, occupant.generation + 1};
    snapshot.cards.push_back(card_state(sample.devices[index++], *reading));
    snapshot.cards.back().generation = occupant.generation;
  }
  return snapshot;
}

}  // namespace zes::top
