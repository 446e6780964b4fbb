#pragma once

#include <chrono>
#include <vector>

#include "snapshot/snapshot.hpp"
#include "zes-top/source/device_link.hpp"

namespace zes::top {

// The sensors of one device. Each kind is listed once, and one that is missing costs nothing else.
class SensorReader {
 public:
  SensorStates read(DeviceLink& link);

  // The sensors of one kind.
  template <typename Handle, typename Facts, typename Value>
  struct Found {
    std::vector<Handle> handles;
    std::vector<SensorState<Facts, Value>> states;  // for each handle, without a value
    std::chrono::steady_clock::time_point absent_until;
  };

 private:
  Found<zes_freq_handle_t, ClockFacts, ClockState> clocks_;
  Found<zes_mem_handle_t, MemoryFacts, std::uint64_t> memories_;
  Found<zes_pwr_handle_t, EnergyScope, EnergyCount> energy_meters_;
  Found<zes_temp_handle_t, TemperatureSite, double> thermometers_;
};

}  // namespace zes::top
