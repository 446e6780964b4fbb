#include "zes-top/screen/frame.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "zes-top/screen/gauges.hpp"
#include "zes-top/screen/verdict.hpp"

namespace zes::top::screen {
namespace {

// Where room is short, the last readings give way to the reasons for throttling.
Line sensor_line(const Model& model, int width) {
  const Line throttled{{throttle_text(model.device()->sensors), {Ink::warning}}};
  Line line;
  for (const auto& gauge : sensor_gauges(model, History{})) {
    const Line reading{{gauge.title + ' ', faint}, gauge.value, {"  "}};
    const int needed = width_of(line) + width_of(reading) + width_of(throttled);
    if (line.empty() || needed <= width + (width_of(throttled) == 0 ? 2 : 0))
      line.insert(line.end(), reading.begin(), reading.end());
  }
  line.push_back(throttled.front());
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

}  // namespace

void draw_card_heading(Area& area, const Model& model) {
  const auto& device = *model.device();
  const auto& identity = device.identity;
  draw_rule(area.take_top(1), {{identity.name, {Ink::accent, true}},
                               {fmt::format("  {}  {}  ", identity.address.str(), identity.driver)},
                               condition_text(device),
                               {current_link(device.sensors)
                                    .map([](PciLink link) { return "  " + link_words(link); })
                                    .value_or(""),
                                faint}});
  draw_line(area.take_top(1), sensor_line(model, area.width()));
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

}  // namespace zes::top::screen
