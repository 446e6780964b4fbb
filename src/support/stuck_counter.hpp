#pragma once

#include <cstdint>

#include <fmt/core.h>

#include "support/engine_id.hpp"
#include "support/error.hpp"

namespace zes {

// Why a function's timestamp stands still while its card's advances (N1).
inline Error stuck_counter(std::uint32_t function, const EngineId& engine) {
  return {Cause::unavailable,
          fmt::format("the kernel's counter of {} on {}{} is stuck at full load",
                      function == 0 ? "the PF" : fmt::format("VF {}", function), engine.name(),
                      engine.tile == 0 ? "" : fmt::format(" of tile {}", engine.tile)),
          "give it work on that engine; after a GT reset, enable the VFs anew"};
}

}  // namespace zes
