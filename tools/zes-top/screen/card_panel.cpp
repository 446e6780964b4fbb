#include "zes-top/screen/frame.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "zes-top/screen/verdict.hpp"

namespace zes::top::screen {
namespace {

// One quantity, now and in the past.
struct Gauge {
  std::string title;
  Text value;
  std::optional<double> share;
  std::vector<float> past;  // from 0 to 1
  std::optional<Ink> ink;
};

using Band = std::vector<Gauge>;

const History& history_of(const Model& model) {
  return model.histories.at(model.device()->identity.address);
}

Gauge load_gauge(std::string title, const Share& share, DeviceState state) {
  Gauge gauge{.title = std::move(title), .value = share_text(share, state)};
  if (share && state != DeviceState::asleep) gauge.share = *share;
  return gauge;
}

Band class_gauges(const Model& model, const ClassShares& shares,
                  const std::function<PastLoad(const PastSample&)>& load) {
  Band band;
  for (const auto& [engine_class, share] : shares) {
    const auto index = static_cast<std::size_t>(engine_class);
    const auto title =
        engine_class == EngineClass::video_enhance ? "enhance" : class_name(engine_class);
    band.push_back(load_gauge(std::string{title}, share, model.device()->state));
    band.back().past = history_of(model).series(
        [&](const PastSample& moment) { return load(moment).classes[index]; });
  }
  return band;
}

Band card_class_gauges(const Model& model) {
  Band band = class_gauges(model, card_classes(*model.device()),
                           [](const PastSample& moment) { return moment.total; });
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
    band.back().past = history_of(model).series([&](const PastSample& moment) {
      return engine < moment.engines.size() ? moment.engines[engine] : unknown_value;
    });
  }
  return band;
}

Band function_gauges(const Model& model) {
  const auto rows = model.functions();
  if (rows.empty() || model.device()->functions.size() < 2) return {};
  const auto& function = *rows[model.row_in(rows)];
  Band band = class_gauges(
      model, by_class(model.device()->identity.engines, function.busy),
      [&](const PastSample& moment) { return moment.function(function.identity.number); });
  for (auto& gauge : band) {
    gauge.title = function_title(function.identity) + ' ' + gauge.title;
    gauge.ink = Ink::accent;
  }
  return band;
}

Text reading_text(const Result<double>& value, std::string_view unit) {
  return value ? Text{fmt::format("{:.0f}{}", *value, unit), strong} : missing_text(value.error());
}

Text memory_text(const Result<SensorState<MemoryKind>>& memory) {
  if (!memory) return missing_text(memory.error());
  const auto& used = memory->value;
  return {
      fmt::format("{}/{}", used ? bytes_text(*used) : "?", bytes_text(memory->facts.size_bytes)),
      strong};
}

// The graph's top is `full`, or the highest value so far if that is more.
Gauge sensor_gauge(const Model& model, std::string title, Text value,
                   const std::function<float(const PastSample&)>& plotted, double full) {
  auto past = history_of(model).series(plotted);
  auto top = std::max(1.0F, static_cast<float>(full));
  for (const float one : past) top = std::fmax(top, one);
  for (float& one : past) one /= top;
  return {std::move(title), std::move(value), {}, std::move(past), Ink::calm};
}

Band sensor_gauges(const Model& model) {
  const auto& sensors = model.device()->sensors;
  const auto clock = main_clock(sensors);
  const auto memory = total_memory(sensors);
  Band band{sensor_gauge(model, "clock", reading_text(clock.and_then(actual_mhz), " MHz"),
                         &PastSample::clock_mhz, clock ? clock->facts.max_mhz.value_or(0) : 0),
            sensor_gauge(model, "memory", memory_text(memory), &PastSample::memory_bytes,
                         memory ? static_cast<double>(memory->facts.size_bytes) : 0),
            sensor_gauge(model, "power", reading_text(total_watts(sensors), " W"),
                         &PastSample::watts, 0)};
  for (const auto& kind : plain_kinds) {
    const auto& [title, unit, graph_top] = kind.screen;
    band.push_back(sensor_gauge(
        model, std::string{title}, reading_text(highest_value(sensors[kind]), unit),
        [&](const PastSample& past) { return past.plain[kind]; }, graph_top));
  }
  return band;
}

std::string throttle_text(const SensorSamples& sensors) {
  if (!sensors.clocks) return {};
  std::set<std::string> reasons;
  for (const auto& clock : *sensors.clocks) {
    for (const auto name : throttle_names(clock)) reasons.emplace(name);
  }
  std::string text;
  for (const auto& reason : reasons) text += (text.empty() ? "throttled: " : ", ") + reason;
  return text;
}

Line sensor_line(const Model& model) {
  Line line;
  for (const auto& gauge : sensor_gauges(model)) {
    line.insert(line.end(), {{gauge.title + ' ', faint}, gauge.value, {"  "}});
  }
  line.push_back({throttle_text(model.device()->sensors), {Ink::warning}});
  return line;
}

void draw_note(Area& area, const Text& label, const std::string& words) {
  if (words.empty()) return;
  constexpr int indent = 8;
  draw_line(area, {label});
  for (const auto& line : wrap({{words}}, area.width() - indent)) {
    draw_line(area.take_top(1), line, indent);
  }
}

void draw_gauge_row(Area area, const Gauge& gauge, int title_width) {
  constexpr int narrowest_bar = 4;
  area.take_left(title_width).put(0, gauge.title);
  const Area past = area.take_right(area.width() >= 30 ? area.width() / 2 : 0);
  area.take_right(past.width() > 0 ? 2 : 0);
  area.take_right(5).put_right(gauge.value.words, gauge.value.style);
  area.take_left(1);
  if (gauge.share && area.width() >= narrowest_bar) draw_bar(area, *gauge.share);
  draw_graph(past, gauge.past);
}

void draw_band(Area area, const Band& band) {
  constexpr int gap = 2;
  for (auto left = static_cast<int>(band.size()); const auto& gauge : band) {
    Area box = area.take_left((area.width() + gap) / left-- - gap);
    area.take_left(gap);
    draw_rule(box.take_top(1), {{gauge.title + ' ', {Ink::accent}}, gauge.value});
    draw_graph(box, gauge.past, gauge.ink);
  }
}

}  // namespace

void draw_card_heading(Area& area, const Model& model) {
  const auto& device = *model.device();
  const auto& identity = device.identity;
  draw_rule(area.take_top(1), {{identity.name, {Ink::accent, true}},
                               {fmt::format("  {}  {}  ", identity.address.str(), identity.driver)},
                               condition_text(device)});
  draw_line(area.take_top(1), sensor_line(model));
  if (const auto problem = load_problem(device)) {
    draw_note(area, {"reason", {Ink::warning, true}}, problem->reason);
    draw_note(area, {"remedy", {Ink::good, true}}, problem->remedy);
  }
}

int bar_count(const Model& model) {
  const auto& device = *model.device();
  return static_cast<int>(model.engines ? device.busy.size() : card_classes(device).size());
}

void draw_bars(Area area, const Model& model) {
  const Band band = model.engines ? engine_gauges(model) : card_class_gauges(model);
  if (band.empty() || area.height() == 0) return;
  int title_width = 0;
  for (const auto& gauge : band) title_width = std::max(title_width, width_of(gauge.title));
  const auto count = static_cast<int>(band.size());
  const int columns = (count + area.height() - 1) / area.height();
  const int rows = (count + columns - 1) / columns;
  const int pitch = std::max((area.width() + 2) / columns, title_width + 7);
  for (int index = 0; index < count; ++index) {
    draw_gauge_row(area.part(index / rows * pitch, index % rows, pitch - 2, 1), band[index],
                   title_width);
  }
}

void draw_graphs(Area area, const Model& model) {
  if (area.height() < min_band_rows) return;
  std::vector<Band> bands{card_class_gauges(model), function_gauges(model), sensor_gauges(model)};
  std::erase_if(bands, [](const Band& band) { return band.empty(); });
  bands.resize(std::min<std::size_t>(bands.size(), (area.height() + 1) / (min_band_rows + 1)));
  for (auto left = static_cast<int>(bands.size()); const auto& band : bands) {
    draw_band(area.take_top((area.height() + 1) / left-- - 1), band);
    area.take_top(1);
  }
}

}  // namespace zes::top::screen
