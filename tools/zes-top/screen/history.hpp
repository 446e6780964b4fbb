#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <functional>
#include <limits>
#include <span>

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
  // What a function had of an engine. Only those with work are kept.
  struct Use {
    std::uint16_t function = 0;
    std::uint16_t engine = 0;
    float share = 0;
  };

  float seconds = 0;
  std::vector<Use> uses;  // by engine
  PastLoad total;
  std::vector<float> engines;
  std::vector<PastLoad> functions;  // by number
  float clock_mhz = unknown_value;
  float memory_bytes = unknown_value;
  float watts = unknown_value;
  PerPlainKind<float> plain;

  std::span<const Use> uses_of(std::size_t engine) const;

  PastLoad function(std::uint32_t number) const {
    return number < functions.size() ? functions[number] : PastLoad{};
  }
};

// One card's latest samples.
class History {
 public:
  static constexpr std::size_t capacity = 300;

  void add(const DeviceSample& device, std::chrono::microseconds interval = {});

  const std::deque<PastSample>& moments() const { return moments_; }

  // The time that this many of the latest samples cover, or will at their pace.
  double seconds_of(std::size_t samples) const;

  // Whether the function has no work now, and was seen with none for a minute.
  bool is_idle(std::uint32_t function) const;

  // By function: its shares of the engine over all samples, in millionths.
  std::span<const std::uint64_t> sums_of(std::size_t engine) const;

  // One value of each of the latest samples, the oldest first.
  std::vector<float> series(const auto& value, std::size_t most = capacity) const {
    std::vector<float> values(std::min(most, moments_.size()));
    std::transform(moments_.end() - std::ssize(values), moments_.end(), values.begin(),
                   std::ref(value));
    return values;
  }

 private:
  void add_uses(const DeviceSample& device, PastSample& now);

  std::deque<PastSample> moments_;
  std::vector<std::vector<std::uint64_t>> sums_;  // by engine
};

// The engines' means, or what the processes add up to where those cannot be read.
ClassShares card_classes(const DeviceSample& device);

}  // namespace zes::top::screen
