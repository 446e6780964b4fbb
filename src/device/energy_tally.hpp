#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "support/sensors.hpp"

namespace zes {

// Adds up those steps of a raw energy meter that can be true, and the time that they took.
class EnergyTally {
 public:
  // Without `bounds` the meter is taken to be exact.
  explicit EnergyTally(std::function<PowerBounds()> bounds) : find_bounds_{std::move(bounds)} {}

  // Fails while the meter is dead.
  Result<EnergyCount> post(std::uint64_t raw_microjoules, std::uint64_t now_us);

  // The next reading is a new start.
  void restart() { last_move_.reset(); }

 private:
  enum class Verdict : std::uint8_t { sound, unsound, too_early };

  bool ends_a_stall(std::uint64_t now_us) const;
  Verdict judge(double microjoules, double elapsed_us);
  void settle(const EnergyCount& raw, Verdict verdict);

  std::function<PowerBounds()> find_bounds_;
  PowerBounds bounds_;
  std::optional<EnergyCount> sum_;
  EnergyCount step_start_;                // a raw reading
  std::optional<EnergyCount> last_move_;  // the first raw reading that had today's count
  bool has_moved_ = false;                // since the start
  std::uint64_t still_us_ = 0;            // for how long it was seen to stand at `last_move_`
  std::uint64_t usual_still_us_ = 0;
  double last_watts_ = 0;  // of the step before, sound or not
};

}  // namespace zes
