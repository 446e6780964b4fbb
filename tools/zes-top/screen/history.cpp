#include "zes-top/screen/history.hpp"

#include <algorithm>

#include "zes-top/screen/widgets.hpp"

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

template <typename Sensor>
std::optional<Error> absence(const Result<std::vector<Sensor>>& sensors) {
  if (!sensors) return sensors.error();
  if (sensors->empty()) return Error{Cause::unsupported, "the card has no such sensor"};
  return std::nullopt;
}

}  // namespace

void History::add(const DeviceSample& device) {
  if (moments_.size() == capacity) moments_.pop_front();
  PastSample& now = moments_.emplace_back();
  now.total = past_load(card_classes(device), device.busy);
  for (const auto& share : device.busy) now.engines.push_back(plotted(share));
  for (const auto& function : device.functions) {
    const std::size_t number = function.identity.number;
    now.functions.resize(std::max(now.functions.size(), number + 1));
    now.functions[number] =
        past_load(by_class(device.identity.engines, function.busy), function.busy);
  }
  if (const auto clock = main_clock(device.sensors)) now.clock_mhz = plotted(clock->actual_mhz);
  if (const auto all = total_memory(device.sensors)) now.memory_bytes = plotted(all->used_bytes);
  now.watts = plotted(total_watts(device.sensors));
  now.celsius = plotted(highest_celsius(device.sensors));
}

std::vector<float> History::series(const std::function<float(const PastSample&)>& value) const {
  std::vector<float> values;
  values.reserve(moments_.size());
  for (const auto& moment : moments_) values.push_back(value(moment));
  return values;
}

ClassShares card_classes(const DeviceSample& device) {
  return device.partial ? device.partial->busy : by_class(device.identity.engines, device.busy);
}

Result<ClockSample> main_clock(const SensorSamples& sensors) {
  if (const auto error = absence(sensors.clocks)) return fail(*error);
  return *std::ranges::max_element(*sensors.clocks, {}, [](const ClockSample& clock) {
    return std::pair{!clock.media, clock.actual_mhz.value_or(-1)};
  });
}

Result<MemorySample> total_memory(const SensorSamples& sensors) {
  if (const auto error = absence(sensors.memories)) return fail(*error);
  MemorySample total{.on_device = sensors.memories->front().on_device, .used_bytes = 0};
  for (const auto& memory : *sensors.memories) {
    if (memory.on_device != total.on_device) continue;
    total.size_bytes += memory.size_bytes;
    if (!memory.used_bytes) total.used_bytes = memory.used_bytes;
    if (total.used_bytes) *total.used_bytes += *memory.used_bytes;
  }
  return total;
}

Result<double> total_watts(const SensorSamples& sensors) {
  if (const auto error = absence(sensors.powers)) return fail(*error);
  double watts = 0;
  for (const auto& power : *sensors.powers) {
    if (power.domain != sensors.powers->front().domain) continue;
    if (!power.watts) return power.watts;
    watts += *power.watts;
  }
  return watts;
}

Result<double> highest_celsius(const SensorSamples& sensors) {
  if (const auto error = absence(sensors.temperatures)) return fail(*error);
  const auto heat = [](const TemperatureSample& site) { return site.celsius.value_or(-300); };
  return std::ranges::max_element(*sensors.temperatures, {}, heat)->celsius;
}

}  // namespace zes::top::screen
