#pragma once

namespace zes {

// Firmware updates come in lumps and can step back. This is how far a raw counter may run ahead
// of, or fall behind, the truth (N8).
inline constexpr double lateness_limit_us = 100'000;

inline bool is_possible_step(double step_us, double interval_us) {
  return step_us >= -lateness_limit_us && step_us <= interval_us + lateness_limit_us;
}

}  // namespace zes
