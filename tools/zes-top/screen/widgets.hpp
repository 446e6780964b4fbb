#pragma once

#include <cmath>
#include <span>

#include "zes-top/model/sample.hpp"
#include "zes-top/output/formats.hpp"
#include "zes-top/output/words.hpp"
#include "zes-top/screen/canvas.hpp"

// Small parts that the panels share.
namespace zes::top::screen {

inline constexpr Style faint{Ink::faint};
inline constexpr Style strong{.bold = true};

struct Text {
  std::string words;
  Style style;
};

using Line = std::vector<Text>;

int width_of(const Line& line);
int draw_line(Area area, const Line& line, int x = 0);

// Breaks at spaces, and within a word only if that is wider than a line.
std::vector<Line> wrap(const Line& line, int width);

// `text` in at most `width` columns. Names tend to differ at their ends, so the middle goes.
std::string cut_middle(std::string_view text, int width);

// A line across the area, with a title set into it.
void draw_rule(Area area, const Line& title);

void draw_bar(Area area, double share);

// Values from 0 to 1, with the last at the right edge. NaN leaves a gap. Without
// `ink`, the colour tells the load.
void draw_graph(Area area, std::span<const float> values, std::optional<Ink> ink = {});

// As std::fmax, which is a call into a library that a frame has no other use for.
inline float larger_known(float one, float other) {
  return other > one || std::isnan(one) ? other : one;
}

Ink load_ink(double share);

// At most four columns, which tell the causes apart.
Text missing_text(const Error& error);
Text share_text(const Share& share, DeviceState state);

std::string_view class_title(EngineClass engine_class);

}  // namespace zes::top::screen
