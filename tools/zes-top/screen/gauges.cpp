#include "zes-top/screen/gauges.hpp"

#include <algorithm>

namespace zes::top::screen {
namespace {

Gauge load_gauge(std::string title, const Share& share, DeviceState state) {
  Gauge gauge{.title = std::move(title), .value = share_text(share, state)};
  if (share && state != DeviceState::asleep) gauge.share = *share;
  return gauge;
}

// `past_of` gives the series of a class.
Band class_gauges(const Model& model, const ClassShares& shares, const auto& past_of) {
  Band band;
  for (const auto& [engine_class, share] : shares) {
    const auto title =
        engine_class == EngineClass::video_enhance ? "enhance" : class_name(engine_class);
    band.push_back(load_gauge(std::string{title}, share, model.device()->state));
    band.back().past = past_of(engine_class);
  }
  return band;
}

// The graph's top is `full`, or the highest value so far if that is more.
Gauge sensor_gauge(const Reading& reading, std::vector<float> past, double full) {
  auto top = std::max(1.0F, static_cast<float>(full));
  for (const float one : past) top = larger_known(top, one);
  for (float& one : past) one /= top;
  constexpr float least_memory_bytes = 1 << 20;  // no other reading is that high
  return {
      .title = reading.title,
      .value = reading.value ? Text{*reading.value, strong} : missing_text(reading.value.error()),
      .past = std::move(past),
      .ink = Ink::calm,
      .top = top >= least_memory_bytes ? bytes_text(static_cast<std::uint64_t>(top))
                                       : whole_number(top)};
}

}  // namespace

const History& history_of(const Model& model) {
  return model.histories.at(model.device()->identity.address);
}

Band card_class_gauges(const Model& model) {
  Band band = class_gauges(model, card_classes(*model.device()), [&](EngineClass engine_class) {
    return history_of(model).series([&](const PastSample& moment) {
      return moment.classes[static_cast<std::size_t>(engine_class)];
    });
  });
  for (auto& gauge : band) {
    if (model.device()->partial && gauge.share) gauge.value = {"≥" + percent(*gauge.share)};
  }
  return band;
}

Band engine_gauges(const Model& model) {
  const auto& device = *model.device();
  Band band;
  for (std::size_t engine = 0; engine < device.busy.size(); ++engine) {
    band.push_back(
        load_gauge(engine_title(device.identity, engine), device.busy[engine], device.state));
    band.back().past = history_of(model).series(
        [&](const PastSample& moment) { return moment.card_share(engine); });
  }
  return band;
}

Band function_gauges(const Model& model) {
  const auto rows = model.functions();
  if (rows.empty() || model.device()->functions.size() < 2) return {};
  const auto& function = *rows[model.row_in(rows)];
  const auto& engines = model.device()->identity.engines;
  Band band = class_gauges(model, by_class(engines, function.busy), [&](EngineClass engine_class) {
    std::vector<std::size_t> members;
    for (std::size_t engine = 0; engine < engines.size(); ++engine) {
      if (engines[engine].engine_class == engine_class) members.push_back(engine);
    }
    return history_of(model).series([&](const PastSample& moment) {
      float sum = 0;
      for (const auto engine : members) sum += moment.share(function.identity.number, engine);
      return sum / static_cast<float>(members.size());
    });
  });
  for (auto& gauge : band) {
    gauge.title = function_title(function.identity) + ' ' + gauge.title;
    gauge.ink = Ink::accent;
  }
  return band;
}

Band sensor_gauges(const Model& model, const History& history) {
  const auto& sensors = model.device()->sensors;
  const auto readings = sensor_readings(sensors);
  const auto clock = main_clock(sensors);
  const auto memory = total_memory(sensors);
  Band band;
  band.reserve(readings.size());
  band.push_back(sensor_gauge(readings[0], history.series(&PastSample::clock_mhz),
                              clock ? clock->facts.max_mhz.value_or(0) : 0));
  band.push_back(sensor_gauge(readings[1], history.series(&PastSample::memory_bytes),
                              memory ? static_cast<double>(memory->facts.size_bytes) : 0));
  band.push_back(sensor_gauge(readings[2], history.series(&PastSample::watts), 0));
  for (auto next = band.size(); const auto& kind : plain_kinds) {
    const auto& reading = readings[next++];
    if (kind.screen.is_rare && !reading.value && reading.value.error().cause == Cause::unsupported)
      continue;
    band.push_back(sensor_gauge(
        reading, history.series([&](const PastSample& past) { return past.plain[kind]; }),
        kind.screen.graph_top));
  }
  return band;
}

}  // namespace zes::top::screen
