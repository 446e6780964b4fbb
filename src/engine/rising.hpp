#pragma once

#include <cstdint>
#include <optional>

#include "backend/backend.hpp"

namespace zes {

// The sum of a raw counter's sound steps, for counters that need no balance: it never falls, and
// passes over resets and jumps.
class Rising {
 public:
  // A step down wraps around, and so is also above any `max_step`.
  void post(std::uint64_t raw, double max_step) {
    const auto step = raw - last_.value_or(raw);
    if (static_cast<double>(step) <= max_step) sum_ += step;
    last_ = raw;
  }

  // The next value is a new start.
  void restart() { last_.reset(); }

  std::uint64_t sum() const { return sum_; }

 private:
  std::optional<std::uint64_t> last_;
  std::uint64_t sum_ = 0;
};

}  // namespace zes
