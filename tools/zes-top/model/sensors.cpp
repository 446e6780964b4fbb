#include "zes-top/model/sensors.hpp"

#include <algorithm>
#include <utility>

namespace zes::top {
namespace {

// `sample_of` gets a sensor's facts and value.
template <typename Value, typename State, typename SampleOf>
void fill_samples(Result<std::vector<Value>>& samples, const Result<std::vector<State>>& states,
                  SampleOf sample_of) {
  if (!states) {
    samples = fail(states.error());
    return;
  }
  for (const auto& state : *states) {
    samples->emplace_back(sample_of(state.facts, state.value)).tile = state.tile.value_or(0);
  }
}

ClockSample clock_sample(const ClockFacts& facts, const Result<ClockState>& state) {
  ClockSample clock{.media = facts.media, .max_mhz = facts.max_mhz};
  if (!state) {
    clock.actual_mhz = fail(state.error());
    return clock;
  }
  clock.actual_mhz = fail(Cause::unsupported, "the kernel tells no actual clock");
  if (state->actual_mhz) clock.actual_mhz = *state->actual_mhz;
  clock.requested_mhz = state->requested_mhz;
  const auto& [power, burst_power, current, thermal] = state->throttle;
  for (const auto& [holds, name] : {std::pair{power, "power"},
                                    {burst_power, "burst-power"},
                                    {current, "current"},
                                    {thermal, "thermal"}}) {
    if (holds) clock.throttle.emplace_back(name);
  }
  return clock;
}

Result<double> watts_between(const SensorStates* before, std::size_t meter, const EnergyCount& end,
                             bool simulated) {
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
  if (!simulated && (watts < least_watts || watts > most_card_watts)) {
    return fail(Cause::unavailable, unsound_meter);
  }
  return elapsed_between(start.timestamp_us, end.timestamp_us).map([&](double /*us*/) {
    return watts;
  });
}

}  // namespace

SensorSamples sensors_between(const SensorStates* before, const SensorStates& after,
                              bool simulated) {
  SensorSamples samples;
  auto& [clocks, memories, powers, temperatures] = samples;
  fill_samples(clocks, after.clocks, clock_sample);
  fill_samples(memories, after.memories, [](const MemoryFacts& facts, const auto& used_bytes) {
    return MemorySample{
        .on_device = facts.on_device, .size_bytes = facts.size_bytes, .used_bytes = used_bytes};
  });
  std::size_t meter = 0;
  fill_samples(powers, after.energy_meters, [&](EnergyScope scope, const auto& count) {
    PowerSample power{.domain = std::string{scope_name(scope)}};
    power.watts = count ? watts_between(before, meter, *count, simulated) : fail(count.error());
    ++meter;
    return power;
  });
  // "card", "package" and "tile" happen to sort from wide to narrow.
  if (powers) std::ranges::stable_sort(*powers, {}, &PowerSample::domain);
  fill_samples(temperatures, after.thermometers, [](TemperatureSite site, const auto& celsius) {
    return TemperatureSample{site == TemperatureSite::memory ? "memory" : "gpu", celsius};
  });
  return samples;
}

}  // namespace zes::top
