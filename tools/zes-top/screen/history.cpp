#include "zes-top/screen/history.hpp"

#include <algorithm>

namespace zes::top::screen {
namespace {

template <typename Number>
float plotted(const Result<Number>& value) {
  return value ? static_cast<float>(*value) : unknown_value;
}

float peak_of(const std::vector<Share>& shares) {
  const auto engine = busiest(shares);
  return engine ? plotted(shares[*engine]) : unknown_value;
}

PastLoad card_load(const DeviceSample& device) {
  PastLoad load;
  load.peak = peak_of(device.busy);
  for (const auto& [engine_class, share] : card_classes(device))
    load.classes.at(static_cast<std::size_t>(engine_class)) = plotted(share);
  return load;
}

// Class by class, which spares each function of each sample a map.
PastLoad function_load(const DeviceSample& device, const FunctionSample& function) {
  PastLoad load;
  load.peak = peak_of(function.busy);
  for (const auto engine_class : engine_classes) {
    if (const auto share = class_share(device.identity.engines, function.busy, engine_class))
      load.classes.at(static_cast<std::size_t>(engine_class)) = plotted(*share);
  }
  return load;
}

// Whole numbers, so that what is taken off again leaves exactly 0.
std::uint64_t millionths(const PastSample::Use& use) {
  return static_cast<std::uint32_t>(use.share * 1e6F) + 1;
}

}  // namespace

std::span<const PastSample::Use> PastSample::uses_of(std::size_t engine) const {
  const auto [first, last] = std::ranges::equal_range(uses, engine, {}, &Use::engine);
  return {first, last};
}

void History::add(const DeviceSample& device, std::chrono::microseconds interval) {
  if (moments_.size() == capacity) {
    for (const auto& use : moments_.front().uses)
      sums_[use.engine][use.function] -= millionths(use);
    moments_.pop_front();
  }
  PastSample& now = moments_.emplace_back();
  now.seconds = std::chrono::duration<float>{interval}.count();
  now.total = card_load(device);
  now.engines.resize(device.busy.size());
  std::ranges::transform(device.busy, now.engines.begin(), plotted<double>);
  now.functions.reserve(device.functions.size());
  for (const auto& function : device.functions) {
    const std::size_t number = function.identity.number;
    now.functions.resize(std::max(now.functions.size(), number + 1));
    now.functions[number] = function_load(device, function);
  }
  add_uses(device, now);
  now.clock_mhz = plotted(main_clock(device.sensors).and_then(actual_mhz));
  if (const auto all = total_memory(device.sensors)) now.memory_bytes = plotted(all->value);
  now.watts = plotted(total_watts(device.sensors));
  for (const auto& kind : plain_kinds) {
    now.plain[kind] = plotted(highest_value(device.sensors[kind]));
  }
}

void History::add_uses(const DeviceSample& device, PastSample& now) {
  sums_.resize(std::max(sums_.size(), device.busy.size()));
  if (moments_.size() > 1) now.uses.reserve(moments_.end()[-2].uses.size());
  for (std::size_t engine = 0; engine < device.busy.size(); ++engine) {
    auto& sums = sums_[engine];
    sums.resize(std::max(sums.size(), now.functions.size()));
    for (const auto& function : device.functions) {
      if (engine >= function.busy.size() || function.busy[engine].value_or(0) == 0) continue;
      now.uses.push_back({static_cast<std::uint16_t>(function.identity.number),
                          static_cast<std::uint16_t>(engine), plotted(function.busy[engine])});
      sums[function.identity.number] += millionths(now.uses.back());
    }
  }
}

std::span<const std::uint64_t> History::sums_of(std::size_t engine) const {
  return engine < sums_.size() ? sums_[engine] : std::span<const std::uint64_t>{};
}

double History::seconds_of(std::size_t samples) const {
  const auto known = std::min(samples, moments_.size());
  double seconds = 0;
  for (std::size_t back = 1; back <= known; ++back)
    seconds += moments_[moments_.size() - back].seconds;
  return known == 0 ? 0 : seconds + static_cast<double>(samples - known) * moments_.back().seconds;
}

bool History::is_idle(std::uint32_t function) const {
  float seconds = 0;
  for (auto moment = moments_.rbegin(); moment != moments_.rend() && seconds < 60; ++moment) {
    if (moment->function(function).peak > 0) return false;
    seconds += moment->seconds;
  }
  return !moments_.empty() && moments_.back().function(function).peak == 0;
}

ClassShares card_classes(const DeviceSample& device) {
  return device.partial ? device.partial->busy : by_class(device.identity.engines, device.busy);
}

}  // namespace zes::top::screen
