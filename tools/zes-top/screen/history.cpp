#include "zes-top/screen/history.hpp"

#include <algorithm>

namespace zes::top::screen {
namespace {

template <typename Number>
float plotted(const Result<Number>& value) {
  return value ? static_cast<float>(*value) : unknown_value;
}

PastLoad past_load(const ClassShares& classes, const std::vector<Share>& engines) {
  PastLoad load;
  for (const auto& [engine_class, share] : classes) {
    load.classes.at(static_cast<std::size_t>(engine_class)) = plotted(share);
  }
  if (const auto engine = busiest(engines)) load.peak = plotted(engines[*engine]);
  return load;
}

}  // namespace

void History::add(const DeviceSample& device, std::chrono::microseconds interval) {
  if (moments_.size() == capacity) moments_.pop_front();
  PastSample& now = moments_.emplace_back();
  now.seconds = std::chrono::duration<float>{interval}.count();
  now.total = past_load(card_classes(device), device.busy);
  for (const auto& share : device.busy) now.engines.push_back(plotted(share));
  for (const auto& function : device.functions) {
    const std::size_t number = function.identity.number;
    now.functions.resize(std::max(now.functions.size(), number + 1));
    now.functions[number] =
        past_load(by_class(device.identity.engines, function.busy), function.busy);
    for (std::size_t engine = 0; engine < function.busy.size(); ++engine) {
      if (function.busy[engine].value_or(0) == 0) continue;
      now.uses.push_back({static_cast<std::uint16_t>(number), static_cast<std::uint16_t>(engine),
                          plotted(function.busy[engine])});
    }
  }
  now.clock_mhz = plotted(main_clock(device.sensors).and_then(actual_mhz));
  if (const auto all = total_memory(device.sensors)) now.memory_bytes = plotted(all->value);
  now.watts = plotted(total_watts(device.sensors));
  for (const auto& kind : plain_kinds) {
    now.plain[kind] = plotted(highest_value(device.sensors[kind]));
  }
}

std::vector<float> History::series(const std::function<float(const PastSample&)>& value) const {
  std::vector<float> values;
  values.reserve(moments_.size());
  for (const auto& moment : moments_) values.push_back(value(moment));
  return values;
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
