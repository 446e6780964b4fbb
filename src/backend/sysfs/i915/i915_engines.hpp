#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "support/engine_id.hpp"

namespace zes::sysfs {

struct I915Engine {
  EngineId id;
  std::string name;  // i915's, whose instances count across tiles: "ccs4" can be tile 1's ccs0
};

// Sorted by id. What is not the name of an engine is skipped. If the engines cannot be shared out
// equally among `tiles`, nothing tells where each one is, and all are put on tile 0.
std::vector<I915Engine> place_i915_engines(std::span<const std::string> names, std::uint32_t tiles);

}  // namespace zes::sysfs
