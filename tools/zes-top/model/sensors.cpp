#include "zes-top/model/sensors.hpp"

#include <algorithm>
#include <utility>

#include "zes-top/model/sample.hpp"

namespace zes::top {
namespace {

Result<double> watts_between(const SensorStates* before, std::size_t meter, const EnergyCount& end,
                             bool is_exact) {
  constexpr auto unsound_meter = "the energy meter stood still, jumped or started again";
  if (before == nullptr || !before->energy_meters || meter >= before->energy_meters->size() ||
      !(*before->energy_meters)[meter].value) {
    return fail(Cause::unavailable, "the energy meter became readable during the interval");
  }
  const auto& start = *(*before->energy_meters)[meter].value;
  if (end.timestamp_us <= start.timestamp_us || end.microjoules < start.microjoules) {
    return fail(Cause::unavailable, unsound_meter);
  }
  const double watts = static_cast<double>(end.microjoules - start.microjoules) /
                       static_cast<double>(end.timestamp_us - start.timestamp_us);  // µJ per µs
  // The driver lets no such step through, but an older recording may hold one.
  if (!is_exact && (watts < least_watts || watts > most_card_watts)) {
    return fail(Cause::unavailable, unsound_meter);
  }
  return elapsed_between(start.timestamp_us, end.timestamp_us).map([&](double /*us*/) {
    return watts;
  });
}

template <typename Sensor>
std::optional<Error> absence(const Result<std::vector<Sensor>>& sensors) {
  if (!sensors) return sensors.error();
  if (sensors->empty()) return Error{Cause::unsupported, "the card has no such sensor"};
  return std::nullopt;
}

}  // namespace

SensorSamples sensors_between(const SensorStates* before, const SensorStates& after,
                              bool simulated) {
  const auto& meters = after.energy_meters;
  if (!meters) return {after, fail(meters.error())};
  const auto& limits = after[limit_kind];
  std::vector<PowerSample> powers;
  for (const auto& [tile, scope, count] : *meters) {
    const auto meter = powers.size();
    const bool is_exact = simulated || scope == EnergyScope::gpu;  // which reads 0 W when idle
    powers.push_back(
        {tile.value_or(0), scope,
         count ? watts_between(before, meter, *count, is_exact) : fail(count.error())});
    if (limits && meter < limits->size())
      powers.back().limits = (*limits)[meter].value.value_or(PowerLimits{});
  }
  std::ranges::stable_sort(powers, {}, &PowerSample::scope);
  return {after, std::move(powers)};
}

Result<double> actual_mhz(const SensorState<ClockKind>& clock) {
  if (!clock.value) return fail(clock.value.error());
  if (!clock.value->actual_mhz) return fail(no_actual_clock());
  return *clock.value->actual_mhz;
}

std::vector<std::string_view> throttle_names(const SensorState<ClockKind>& clock) {
  const auto [power, burst_power, current, thermal] = clock.value.value_or(ClockState{}).throttle;
  std::vector<std::string_view> names;
  if (power) names.emplace_back("power");
  if (burst_power) names.emplace_back("burst-power");
  if (current) names.emplace_back("current");
  if (thermal) names.emplace_back("thermal");
  return names;
}

Result<SensorState<ClockKind>> main_clock(const SensorSamples& sensors) {
  if (const auto error = absence(sensors.clocks)) return fail(*error);
  return *std::ranges::max_element(*sensors.clocks, {}, [](const auto& clock) {
    return std::pair{!clock.facts.media, actual_mhz(clock).value_or(-1)};
  });
}

Result<SensorState<MemoryKind>> total_memory(const SensorSamples& sensors) {
  if (const auto error = absence(sensors.memories)) return fail(*error);
  const bool on_device = sensors.memories->front().facts.on_device;
  SensorState<MemoryKind> total{.facts = {.on_device = on_device}, .value = 0};
  for (const auto& [tile, facts, used_bytes] : *sensors.memories) {
    if (facts.on_device != on_device) continue;
    total.facts.size_bytes += facts.size_bytes;
    if (!used_bytes) total.value = used_bytes;
    if (total.value) *total.value += *used_bytes;
  }
  return total;
}

Result<double> total_watts(const SensorSamples& sensors) {
  if (const auto error = absence(sensors.powers)) return fail(*error);
  double watts = 0;
  for (const auto& power : *sensors.powers) {
    if (power.scope != sensors.powers->front().scope) continue;
    if (!power.watts) return power.watts;
    watts += *power.watts;
  }
  return watts;
}

std::optional<double> limit_watts(const PowerSample& power) {
  for (const auto milliwatts : {power.limits.sustained_mw, power.limits.burst_mw}) {
    if (milliwatts > 0U) return *milliwatts / 1e3;
  }
  return std::nullopt;
}

Result<PciLink> current_link(const SensorStates& sensors) {
  if (const auto error = absence(sensors[link_kind])) return fail(*error);
  return sensors[link_kind]->front().value.and_then([](PciLink link) -> Result<PciLink> {
    if (link.generation != 0 && link.width != 0) return link;
    return fail(Cause::unsupported, "the GPU has no PCIe link that tells its speed");
  });
}

Result<double> highest_value(const StateList<PlainKind>& sensors) {
  if (const auto error = absence(sensors)) return fail(*error);
  const auto rank = [](const auto& sensor) {
    return std::pair{sensor.value.has_value(), sensor.value.value_or(0)};
  };
  return std::ranges::max_element(*sensors, {}, rank)->value;
}

}  // namespace zes::top
