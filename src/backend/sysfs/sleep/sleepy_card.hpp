#pragma once

#include <functional>
#include <memory>

#include "backend/backend.hpp"
#include "backend/sysfs/dir.hpp"

namespace zes::sysfs {

struct SleepyParts {
  std::shared_ptr<Card> card;            // with sensors
  std::function<void()> close_counters;  // the card's next read opens them again
  Dir power;                             // the device's folder of that name
  Dir proc;
};

// The card under ZES_SHIM_POWER=sleep: every call that would wake it asks a SleepWatch first.
std::shared_ptr<Card> make_sleepy_card(SleepyParts parts);

}  // namespace zes::sysfs
