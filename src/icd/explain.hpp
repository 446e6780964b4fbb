#pragma once

#include <string>

#include <zes/shim.h>

#include "device/device.hpp"

namespace zes::icd {

struct Explanation {
  Result<> outcome;
  std::string source;
};

// Tries to get the value that a topic of shim.h names. It fails only for an unknown topic.
Result<Explanation> explain(Device& device, zes_shim_topic_t topic, std::uint32_t index);

}  // namespace zes::icd
