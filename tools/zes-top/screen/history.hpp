#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <span>

#include "zes-top/model/sample.hpp"

namespace zes::top::screen {

inline constexpr float unknown_value = std::numeric_limits<float>::quiet_NaN();

// What the graphs need of one card's sample. A share that it lacks is `unknown_value`.
class PastSample {
 public:
  PastSample(const DeviceSample& device, std::chrono::microseconds interval);

  float card_share(std::size_t engine) const { return in_row(0, engine); }
  float share(std::size_t function, std::size_t engine) const {
    return function < functions_ ? in_row(1 + function, engine) : unknown_value;
  }
  // Of its busiest engine.
  float function_peak(std::size_t function) const {
    return function < functions_ ? shares_[function] : unknown_value;
  }

  float seconds;
  std::array<float, engine_classes.size()> classes;
  float peak;
  float clock_mhz;
  float memory_bytes = unknown_value;
  float watts;
  PerPlainKind<float> plain;

 private:
  float in_row(std::size_t row, std::size_t engine) const {
    return engine < engines_ ? shares_[functions_ + row * engines_ + engine] : unknown_value;
  }

  std::size_t functions_;
  std::size_t engines_;
  // The functions' peaks, and then a row of engines for the card and for each function.
  std::vector<float> shares_;
};

// One card's latest samples.
class History {
 public:
  static constexpr std::size_t capacity = 300;

  void add(const DeviceSample& device, std::chrono::microseconds interval = {});

  // The oldest first.
  std::span<const PastSample> moments(std::size_t most = capacity) const {
    return std::span{kept_}.last(std::min({most, capacity, kept_.size()}));
  }

  // The time that this many of the latest samples cover, or will at their pace.
  double seconds_of(std::size_t samples) const;

  // Whether the function has no work now, and was seen with none for a minute.
  bool is_idle(std::uint32_t function) const;

  // By function: its shares of the engine over all samples, in millionths.
  std::span<const std::int64_t> sums_of(std::size_t engine) const;

  // One value of each of the latest samples, the oldest first.
  std::vector<float> series(const auto& value, std::size_t most = capacity) const {
    const auto latest = moments(most);
    std::vector<float> values(latest.size());
    std::ranges::transform(latest, values.begin(), std::ref(value));
    return values;
  }

 private:
  void add_to_sums(const PastSample& moment, std::int64_t sign);

  std::vector<PastSample> kept_;  // with some that are past `capacity`, which go together
  std::vector<std::vector<std::int64_t>> sums_;  // by engine
};

// The engines' means, or what the processes add up to where those cannot be read.
ClassShares card_classes(const DeviceSample& device);

}  // namespace zes::top::screen
