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

ClassShares card_classes(const DeviceSample& device) {
  return device.partial ? device.partial->busy : by_class(device.identity.engines, device.busy);
}

Result<SensorState<ClockKind>> main_clock(const SensorSamples& sensors) {
  if (const auto error = absence(sensors.clocks)) return fail(*error);
  return *std::ranges::max_element(*sensors.clocks, {}, [](const auto& clock) {
    return std::pair{!clock.facts.media, actual_mhz(clock).value_or(-1)};
  });
}

Result<SensorState<MemoryKind>> total_memory(const SensorSamples& sensors) {
  if (const auto error = absence(sensors.memories)) return fail(*error);
  const bool on_device = sensors.memories->front().facts.on_device;
  SensorState<MemoryKind> total{.facts = {.on_device = on_device}, .value = 0};
  for (const auto& [tile, facts, used_bytes] : *sensors.memories) {
    if (facts.on_device != on_device) continue;
    total.facts.size_bytes += facts.size_bytes;
    if (!used_bytes) total.value = used_bytes;
    if (total.value) *total.value += *used_bytes;
  }
  return total;
}

Result<double> total_watts(const SensorSamples& sensors) {
  if (const auto error = absence(sensors.powers)) return fail(*error);
  double watts = 0;
  for (const auto& power : *sensors.powers) {
    if (power.scope != sensors.powers->front().scope) continue;
    if (!power.watts) return power.watts;
    watts += *power.watts;
  }
  return watts;
}

Result<double> highest_value(const StateList<PlainKind>& sensors) {
  if (const auto error = absence(sensors)) return fail(*error);
  const auto rank = [](const auto& sensor) {
    return std::pair{sensor.value.has_value(), sensor.value.value_or(0)};
  };
  return std::ranges::max_element(*sensors, {}, rank)->value;
}

}  // namespace zes::top::screen
