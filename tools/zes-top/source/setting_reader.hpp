#pragma once

#include "snapshot/snapshot.hpp"
#include "zes-top/source/device_link.hpp"

namespace zes::top {

// The settings of one device. They seldom change, so each kind is kept for a while, and no more
// than one is read again for a sample.
class SettingReader {
 public:
  // Without `all`, only those that the views show: the power limits and the link.
  void add_to(SensorStates& states, DeviceLink& link, bool all);

 private:
  template <typename Kind>
  struct Kept {
    std::optional<Time> expiry;
    StateList<Kind> states;
  };

  PerKind<Kept> kept_;
};

}  // namespace zes::top
