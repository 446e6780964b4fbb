#pragma once

#include <chrono>
#include <vector>

#include "zes-top/model/sample.hpp"
#include "zes-top/source/device_link.hpp"

namespace zes::top {

struct SensorReading {
  bool simulated = false;                                    // then any power is true, even 0 W
  SensorSamples values;                                      // all but the watts
  std::vector<Result<zes_power_energy_counter_t>> energies;  // for each of `values.powers`
};

// The later values, with the mean power in between. `before` is null for a device that is new.
SensorSamples sensors_between(const SensorReading* before, const SensorReading& after);

// The sensors of one device. Each kind is listed once, and one that is missing costs nothing else.
class SensorReader {
 public:
  SensorReading read(DeviceLink& link);

  // A sensor's handle, and the part of its sample that never changes.
  template <typename Handle, typename Value>
  struct Sensor {
    Handle handle;
    std::uint32_t index;  // among the handles of its kind
    Value fixed;
  };

  template <typename Handle, typename Value>
  struct Kind {
    std::vector<Sensor<Handle, Value>> sensors;
    std::chrono::steady_clock::time_point absent_until;
  };

 private:
  Kind<zes_freq_handle_t, ClockSample> clocks_;
  Kind<zes_mem_handle_t, MemorySample> memories_;
  Kind<zes_pwr_handle_t, PowerSample> powers_;
  Kind<zes_temp_handle_t, TemperatureSample> temperatures_;
};

}  // namespace zes::top
