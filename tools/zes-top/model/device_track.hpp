#pragma once

#include <optional>
#include <string_view>

#include "zes-top/source/device_reader.hpp"

namespace zes::top {

// Whether a backend gives what was measured elsewhere, so that its totals move only now and then.
bool is_second_hand(std::string_view backend);

// One device's readings in a row, each of which ends an interval.
class DeviceTrack {
 public:
  // A `second_hand` reading that has not moved since the last gives the last shares again.
  DeviceSample advance(DeviceReading reading, bool second_hand);

  const std::optional<DeviceReading>& last() const { return last_; }

  // Whether the latest sample lacked shares only because a second snapshot has yet to come.
  bool awaits_snapshot() const { return awaits_snapshot_; }

 private:
  std::optional<DeviceReading> start_;  // of the latest interval that had a length, if second-hand
  std::optional<DeviceReading> last_;
  bool awaits_snapshot_ = false;
};

}  // namespace zes::top
