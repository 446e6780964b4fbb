#pragma once

#include <array>
#include <deque>
#include <functional>
#include <limits>

#include "zes-top/model/sample.hpp"

namespace zes::top::screen {

inline constexpr float unknown_value = std::numeric_limits<float>::quiet_NaN();

struct PastLoad {
  PastLoad() { classes.fill(unknown_value); }

  std::array<float, engine_classes.size()> classes;
  float peak = unknown_value;  // the busiest engine
};

// What the graphs need of one card's sample.
struct PastSample {
  PastLoad total;
  std::vector<float> engines;
  std::vector<PastLoad> functions;  // by number
  float clock_mhz = unknown_value;
  float memory_bytes = unknown_value;
  float watts = unknown_value;
  PerPlainKind<float> plain;

  PastLoad function(std::uint32_t number) const {
    return number < functions.size() ? functions[number] : PastLoad{};
  }
};

// One card's latest samples.
class History {
 public:
  static constexpr std::size_t capacity = 300;

  void add(const DeviceSample& device);

  // One value of each sample, the oldest first.
  std::vector<float> series(const std::function<float(const PastSample&)>& value) const;

 private:
  std::deque<PastSample> moments_;
};

// The engines' means, or what the processes add up to where those cannot be read.
ClassShares card_classes(const DeviceSample& device);

// A card's sensors, one of each kind.
Result<SensorState<ClockKind>> main_clock(const SensorSamples& sensors);  // the fastest GPU clock
Result<SensorState<MemoryKind>> total_memory(const SensorSamples& sensors);  // over all tiles
Result<double> total_watts(const SensorSamples& sensors);                    // of the widest scope
Result<double> highest_value(const StateList<PlainKind>& sensors);

}  // namespace zes::top::screen
