#pragma once

#include <chrono>
#include <vector>

#include "snapshot/snapshot.hpp"
#include "zes-top/source/device_link.hpp"

namespace zes::top {

// The sensors of one device. Each kind is listed once, and one that is missing costs nothing else.
class SensorReader {
 public:
  // `in_background`, all but energy are read only every fourth time.
  SensorStates read(DeviceLink& link, bool in_background);

 private:
  template <typename Kind>
  struct Found {
    std::vector<void*> handles;             // of the type that Sysman lists this kind with
    std::vector<SensorState<Kind>> states;  // for each handle, without a value
    Time absent_until;
  };

  PerKind<Found> found_;
  SensorStates latest_;
  int repeats_left_ = 0;
};

}  // namespace zes::top
