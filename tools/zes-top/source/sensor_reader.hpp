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

 private:
  template <typename Kind>
  struct Found {
    std::vector<void*> handles;             // of the type that Sysman lists this kind with
    std::vector<SensorState<Kind>> states;  // for each handle, without a value
    Time absent_until;
  };

  PerKind<Found> found_;
};

}  // namespace zes::top
