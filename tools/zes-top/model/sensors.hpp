#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "snapshot/snapshot.hpp"

namespace zes::top {

struct PowerSample {
  std::uint32_t tile = 0;
  EnergyScope scope = EnergyScope::card;
  Result<double> watts;  // the mean over the interval
  PowerLimits limits;    // those that are known
};

// The states at the end of an interval, and what its energy meters came to.
struct SensorSamples : SensorStates {
  Result<std::vector<PowerSample>> powers;  // the widest scope first
};

// `before` is null for a device that is new. On a `simulated` card any power is true, even 0 W.
SensorSamples sensors_between(const SensorStates* before, const SensorStates& after,
                              bool simulated);

inline Error no_actual_clock() { return {Cause::unsupported, "the kernel tells no actual clock"}; }

Result<double> actual_mhz(const SensorState<ClockKind>& clock);

// Those of "power", "burst-power", "current" and "thermal" that hold the clock down.
std::vector<std::string_view> throttle_names(const SensorState<ClockKind>& clock);

// A card's sensors, one of each kind.
Result<SensorState<ClockKind>> main_clock(const SensorSamples& sensors);  // the fastest GPU clock
Result<SensorState<MemoryKind>> total_memory(const SensorSamples& sensors);  // over all tiles
Result<double> total_watts(const SensorSamples& sensors);                    // of the widest scope
std::optional<double> limit_watts(const PowerSample& power);  // the sustained one, else for bursts
Result<PciLink> current_link(const SensorStates& sensors);
Result<double> highest_value(const StateList<PlainKind>& sensors);

}  // namespace zes::top
