#include "zes-top/screen/widgets.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "support/text.hpp"
#include "zes-top/output/columns.hpp"

namespace zes::top::screen {
namespace {

// The first word with the space after it, cut to `width` but never empty.
std::string_view first_word(std::string_view text, int width) {
  constexpr std::size_t max_character_bytes = 4;
  text = utf8_prefix(text, max_character_bytes * (std::max(width, 0) + 1));
  auto word = text.substr(0, std::min(text.find(' '), text.size() - 1) + 1);
  while (width_of(trim(word)) > width) {
    const auto shorter = utf8_prefix(word, word.size() - 1);
    if (shorter.empty()) break;
    word = shorter;
  }
  return word;
}

// One step is always drawn, so that idle differs from unknown.
int steps_for(float value, int top) {
  return std::isnan(value) ? 0 : std::max(1, static_cast<int>(double{value} * top * 2 + 1) / 2);
}

Style graph_style(float value, std::optional<Ink> ink) {
  return {value < 0.005F ? Ink::faint : ink.value_or(load_ink(value))};
}

// The top step stays empty, so that the graphs of neighbouring rows do not merge.
void draw_blocks(Area area, std::span<const float> values, std::optional<Ink> ink) {
  constexpr int steps = 8;
  for (int x = area.width() - 1; x >= 0 && !values.empty(); --x) {
    const float value = values.back();
    values = values.first(values.size() - 1);
    int left = steps_for(value, area.height() * steps - 1);
    for (int y = area.height() - 1; y >= 0 && left > 0; --y, left -= steps) {
      area.set(x, y, U'▁' + std::min(left, steps) - 1, graph_style(value, ink));
    }
  }
}

// A braille cell holds two values, of four steps each.
void draw_dots(Area area, std::span<const float> values, std::optional<Ink> ink) {
  constexpr int steps = 4;
  constexpr char32_t left_dots[] = {0, 0x40, 0x44, 0x46, 0x47};
  constexpr char32_t right_dots[] = {0, 0x80, 0xa0, 0xb0, 0xb8};
  for (int x = area.width() - 1; x >= 0 && !values.empty(); --x) {
    const auto pair = values.last(std::min<std::size_t>(values.size(), 2));
    values = values.first(values.size() - pair.size());
    int left = pair.size() == 2 ? steps_for(pair.front(), area.height() * steps) : 0;
    int right = steps_for(pair.back(), area.height() * steps);
    const Style style = graph_style(larger_known(pair.front(), pair.back()), ink);
    for (int y = area.height() - 1; y >= 0 && std::max(left, right) > 0; --y) {
      const char32_t dots =
          left_dots[std::clamp(left, 0, steps)] | right_dots[std::clamp(right, 0, steps)];
      area.set(x, y, U'\u2800' + dots, style);
      left -= steps;
      right -= steps;
    }
  }
}

}  // namespace

int width_of(const Line& line) {
  int width = 0;
  for (const auto& text : line) width += width_of(text.words);
  return width;
}

int draw_line(Area area, const Line& line, int x) {
  for (const auto& text : line) x = area.put(x, text.words, text.style);
  return x;
}

std::vector<Line> wrap(const Line& line, int width) {
  std::vector<Line> lines(1);
  int used = 0;
  for (const auto& text : line) {
    for (std::string_view rest = text.words; !rest.empty();) {
      auto word = first_word(rest, width);
      rest.remove_prefix(word.size());
      if (used > 0 && used + width_of(trim(word)) > width) {
        lines.emplace_back();
        used = 0;
      }
      if (used + width_of(word) > width) word = trim(word);
      lines.back().push_back({std::string{word}, text.style});
      used += width_of(word);
    }
  }
  return lines;
}

std::string cut_middle(std::string_view text, int width) {
  if (width < 3 || width_of(text) <= width) return std::string{text};
  const auto head = first_columns(text, (width - 1) / 2);
  const auto tail = last_columns(text, width - 1 - width_of(head));
  return fmt::format("{}…{}", head, tail);
}

void draw_rule(Area area, const Line& title) {
  area = area.row(0);
  area.take_left(draw_line(area, title) + 1);
  area.fill(U'─', faint);
}

void draw_bar(Area area, double share) {
  area.fill(U'─', faint);
  const auto halves = static_cast<int>(std::lround(share * area.width() * 2));
  const Style style{load_ink(share), true};
  area.part(0, 0, halves / 2, 1).fill(U'━', style);
  if (halves % 2 != 0) area.set(halves / 2, 0, U'╸', style);
}

void draw_graph(Area area, std::span<const float> values, std::optional<Ink> ink) {
  if (area.height() > 1 && area.unicode()) {
    draw_dots(area, values, ink);
  } else {
    draw_blocks(area, values, ink);
  }
}

Ink load_ink(double share) {
  if (share >= 0.95) return Ink::alarm;
  return share >= 0.7 ? Ink::warning : Ink::good;
}

Text missing_text(const Error& error) {
  switch (error.cause) {
    case Cause::permission: return {"deny", {Ink::warning}};
    case Cause::lost: return {"lost", {Ink::alarm}};
    case Cause::unsupported: return {"n/a", faint};
    default: return {"?", faint};
  }
}

Text share_text(const Share& share, DeviceState state) {
  if (!share) return missing_text(share.error());
  if (*share == 0) return state == DeviceState::asleep ? Text{"zz", {Ink::calm}} : Text{"0", faint};
  if (*share < 0.01) return {"<1%"};
  return {percent(*share), {*share >= 0.7 ? load_ink(*share) : Ink::plain}};
}

std::string_view class_title(EngineClass engine_class) {
  return engine_class == EngineClass::video_enhance ? "enh" : class_name(engine_class);
}

}  // namespace zes::top::screen
