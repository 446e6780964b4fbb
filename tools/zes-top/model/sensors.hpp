#pragma once

#include "snapshot/snapshot.hpp"
#include "zes-top/model/sample.hpp"

namespace zes::top {

// The later values, with the mean power in between. `before` is null for a device that is new. On a
// `simulated` card any power is true, even 0 W.
SensorSamples sensors_between(const SensorStates* before, const SensorStates& after,
                              bool simulated);

}  // namespace zes::top
