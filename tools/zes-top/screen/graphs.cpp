#include "zes-top/screen/frame.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "zes-top/screen/gauges.hpp"

namespace zes::top::screen {
namespace {

struct Layer {
  char32_t symbol;
  const char* text;
  Ink ink;
};

// From the bottom. They differ without colour too, and the last is for all other functions.
constexpr std::array layers{Layer{U'█', "█", Ink::special}, Layer{U'▓', "▓", Ink::accent},
                            Layer{U'▒', "▒", Ink::good}, Layer{U'░', "░", Ink::plain}};

std::string span_text(double seconds) {
  if (seconds < 120) return '-' + whole_number(seconds) + " s";
  return '-' + (seconds < 7200 ? whole_number(seconds / 60) + " min"
                               : whole_number(seconds / 3600) + " h");
}

// Takes the scale off the left of `box` and the time off its foot, which leaves the plot.
void draw_axes(Area& box, const Model& model, const std::string& top, int samples_per_column) {
  Area foot = box.take_bottom(1);
  const int scale_width = width_of(top);
  const Area scale = box.take_left(scale_width);
  scale.put(0, top, faint);
  scale.row(scale.height() - 1).put_right("0", faint);
  box.take_left(1);
  foot.take_left(scale_width + 1);
  const int samples = box.width() * samples_per_column;
  const auto span = span_text(history_of(model).seconds_of(samples));
  foot.put(0, span, faint);
  if (foot.width() > width_of(span) + 3) foot.put_right("now", faint);
}

void draw_band(Area area, const Model& model, const Band& band) {
  constexpr int gap = 2;
  for (auto left = static_cast<int>(band.size()); const auto& gauge : band) {
    Area box = area.take_left((area.width() + gap) / left-- - gap);
    area.take_left(gap);
    draw_rule(box.take_top(1), {{gauge.title + ' ', {Ink::accent}}, gauge.value});
    draw_axes(box, model, gauge.top, box.unicode() ? 2 : 1);
    draw_graph(box, gauge.past, gauge.ink);
  }
}

// The functions that had most of the engine, one for each layer but the last.
std::vector<std::size_t> largest_users(const Model& model, std::size_t engine) {
  const auto sums = history_of(model).sums_of(engine);
  std::vector<std::size_t> users(std::min(sums.size(), model.device()->functions.size()));
  std::iota(users.begin(), users.end(), 0);
  std::erase_if(users, [&](auto user) { return sums[user] == 0; });
  std::ranges::stable_sort(users, std::greater{}, [&](auto user) { return sums[user]; });
  users.resize(std::min(users.size(), layers.size() - 1));
  std::ranges::sort(users);  // so that two near equals do not swap places
  return users;
}

// A cell goes to the layer that holds its middle.
void draw_stack(Area column, const PastSample& moment, std::size_t engine,
                const std::vector<std::size_t>& users) {
  std::array<float, layers.size()> shares{};
  const auto or_0 = [](float share) { return share > 0 ? share : 0; };
  float rest = moment.card_share(engine);
  const int rows = column.height();
  if (!std::isnan(rest)) column.set(0, rows - 1, U'▁', faint);
  for (std::size_t layer = 0; layer < users.size(); ++layer) {
    shares.at(layer) = or_0(moment.share(users[layer], engine));
    rest -= shares.at(layer);
  }
  if (!std::isnan(moment.function_peak(0))) shares.back() = or_0(rest);  // else nobody is known
  float top = 0;
  for (int row = 0, layer = 0; const float share : shares) {
    top += share * static_cast<float>(rows);
    const auto& [symbol, text, ink] = layers.at(layer++);
    for (; static_cast<float>(row) + 0.5F <= top; ++row)
      column.set(0, rows - 1 - row, symbol, {ink});
  }
}

void draw_owners(Area area, const Model& model, std::size_t engine) {
  const auto& device = *model.device();
  const auto users = largest_users(model, engine);
  Line title{{engine_title(device.identity, engine) + " by owner", {Ink::accent}}};
  const auto add_key = [&](const Layer& layer, const std::string& name, double share) {
    title.push_back({fmt::format("  {} ", layer.text), {layer.ink}});
    title.push_back({fmt::format("{} {}", cut_middle(name, area.width() / 7), percent(share))});
  };
  double rest = device.busy[engine].value_or(0);
  for (std::size_t layer = 0; layer < users.size(); ++layer) {
    const auto& user = device.functions[users[layer]];
    add_key(layers.at(layer), function_name(user.identity), user.busy[engine].value_or(0));
    rest -= user.busy[engine].value_or(0);
  }
  if (rest >= 0.005) add_key(layers.back(), "others", rest);
  draw_rule(area.take_top(1), title);
  draw_axes(area, model, "100%", 1);
  const auto moments = history_of(model).moments();
  for (auto moment = moments.rbegin(); moment != moments.rend() && area.width() > 0; ++moment) {
    draw_stack(area.take_right(1), *moment, engine, users);
  }
}

}  // namespace

void draw_graphs(Area area, const Model& model) {
  constexpr int most_band_rows = 14;
  const auto& device = *model.device();
  std::vector<std::function<void(Area)>> bands;
  const auto focus = model.focuses.at(device.identity.address);
  if (focus && device.functions.size() > 1 && !largest_users(model, focus->engine).empty()) {
    bands.emplace_back(
        [&](Area rows) { draw_owners(rows, model, focus.value_or(Focus{}).engine); });
  }
  std::array gauges{card_class_gauges(model), function_gauges(model),
                    sensor_gauges(model, history_of(model))};
  for (Band& band : gauges) {
    std::erase_if(band, [](const Gauge& gauge) {
      return std::ranges::none_of(gauge.past, [](float value) { return value > 0; });
    });
    if (!band.empty()) bands.emplace_back([&](Area rows) { draw_band(rows, model, band); });
  }
  const auto count = std::min(static_cast<int>(bands.size()), area.height() / min_band_rows);
  for (int index = 0; index < count; ++index) {
    // The first gets what does not divide.
    const int rows = area.height() - area.height() / (count - index) * (count - index - 1);
    bands[index](area.take_top(std::min(rows, most_band_rows)));
  }
}

}  // namespace zes::top::screen
