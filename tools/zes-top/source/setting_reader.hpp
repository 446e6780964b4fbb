#pragma once

#include "snapshot/snapshot.hpp"
#include "zes-top/source/device_link.hpp"

namespace zes::top {

// The settings of one device. They seldom change, so each kind is kept for a while, and they take
// turns at being read again.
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
