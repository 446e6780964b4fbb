#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// A screen as plain data.
namespace zes::top::screen {

enum class Ink : std::uint8_t { plain, faint, accent, good, warning, alarm, calm, special };

struct Style {
  Ink ink = Ink::plain;
  bool bold : 1 = false;
  bool reverse : 1 = false;
  bool underline : 1 = false;
  std::uint8_t padding : 5 = 0;  // named, so that rows can be compared as bytes

  bool operator==(const Style&) const = default;
};

struct Cell {
  char32_t character = U' ';  // 0 in the right half of a wide one
  char16_t combining = 0;     // one past U+FFFF, such as a selector of a variant, is left out
  Style style;

  bool operator==(const Cell&) const = default;
};
static_assert(std::has_unique_object_representations_v<Cell>, "rows are compared as bytes");

struct Size {
  int width = 0;
  int height = 0;

  bool operator==(const Size&) const = default;
};

// Without `unicode` it holds only ASCII: the view's own symbols get a stand-in, and others '?'.
class Canvas {
 public:
  Canvas(Size size, bool unicode);

  Size size() const { return size_; }
  bool unicode() const { return unicode_; }
  Cell& at(int x, int y) {
    is_used_.at(y) = 1;
    return cells_.at(y * size_.width + x);
  }
  const Cell& at(int x, int y) const { return cells_.at(y * size_.width + x); }
  std::span<const Cell> row(int y) const {
    return std::span{cells_}.subspan(static_cast<std::size_t>(y) * size_.width, size_.width);
  }

  // `other` is of the same size.
  bool has_row_of(const Canvas& other, int y) const;

  // It is then blank.
  void reset(Size size);

 private:
  Size size_;
  bool unicode_;
  std::vector<Cell> cells_;
  std::vector<std::uint8_t> is_used_;  // by row; many of a large terminal stay blank
};

// A rectangle of a canvas. Nothing is drawn outside it, and it may be empty.
class Area {
 public:
  explicit Area(Canvas& canvas) : canvas_{&canvas}, size_{canvas.size()} {}

  int width() const { return size_.width; }
  int height() const { return size_.height; }
  bool unicode() const { return canvas_->unicode(); }

  Area part(int x, int y, int width, int height) const;
  Area row(int y) const { return part(0, y, width(), 1); }

  // Each splits a strip off this area, or as much of it as there is.
  Area take_top(int rows);
  Area take_bottom(int rows);
  Area take_left(int columns);
  Area take_right(int columns);

  // Writes UTF-8 on the first row, and gives the column after it. A cut text ends in an ellipsis.
  int put(int x, std::string_view text, Style style = {}) const;
  void put_right(std::string_view text, Style style = {}) const;

  // `symbol` is one column wide.
  void set(int x, int y, char32_t symbol, Style style) const;
  void fill(char32_t symbol, Style style) const;

 private:
  Canvas* canvas_;
  int x_ = 0;
  int y_ = 0;
  Size size_;
};

int width_of(std::string_view text);

}  // namespace zes::top::screen
