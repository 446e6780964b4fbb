#include "zes-top/screen/canvas.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "zes-top/output/columns.hpp"

namespace zes::top::screen {
namespace {

char32_t ascii_for(char32_t symbol) {
  constexpr std::u32string_view symbols = U"▁▂▃▄▅▆▇█━╸─·…▲■●○✕⊘≥°↑↓▼▓▒░";
  constexpr std::string_view stand_ins = "_.,:=+*#||--~!#*oX/> ^vW%x.";
  static_assert(symbols.size() == stand_ins.size());
  if (symbol < 0x80) return symbol;
  const auto found = symbols.find(symbol);
  return found == std::u32string_view::npos ? U'?' : stand_ins[found];
}

}  // namespace

int width_of(std::string_view text) { return static_cast<int>(columns_of(text)); }

Canvas::Canvas(Size size, bool unicode)
    : size_{size},
      unicode_{unicode},
      cells_(static_cast<std::size_t>(size.width) * size.height),
      is_used_(size.height) {}

bool Canvas::has_row_of(const Canvas& other, int y) const {
  return (is_used_[y] | other.is_used_[y]) == 0 ||
         std::memcmp(row(y).data(), other.row(y).data(), row(y).size_bytes()) == 0;
}

void Canvas::reset(Size size) {
  if (size != size_) *this = {size, unicode_};
  const std::vector<Cell> blank(size.width);  // copied several times faster than a row is filled
  for (std::ptrdiff_t y = 0; y < size.height; ++y) {
    if (std::exchange(is_used_[y], 0) != 0)
      std::ranges::copy(blank, cells_.begin() + y * size.width);
  }
}

Area Area::part(int x, int y, int width, int height) const {
  x = std::clamp(x, 0, size_.width);
  y = std::clamp(y, 0, size_.height);
  Area area = *this;
  area.x_ += x;
  area.y_ += y;
  area.size_ = {std::clamp(width, 0, size_.width - x), std::clamp(height, 0, size_.height - y)};
  return area;
}

Area Area::take_top(int rows) {
  const Area strip = part(0, 0, width(), rows);
  *this = part(0, strip.height(), width(), height());
  return strip;
}

Area Area::take_bottom(int rows) {
  const Area strip = part(0, height() - rows, width(), rows);
  size_.height -= strip.height();
  return strip;
}

Area Area::take_left(int columns) {
  const Area strip = part(0, 0, columns, height());
  *this = part(strip.width(), 0, width(), height());
  return strip;
}

Area Area::take_right(int columns) {
  const Area strip = part(width() - columns, 0, columns, height());
  size_.width -= strip.width();
  return strip;
}

int Area::put(int x, std::string_view text, Style style) const {
  if (height() == 0 || x < 0 || x >= width()) return x;
  // No character has more columns than bytes.
  const bool cut = x + std::ssize(text) > width() && x + width_of(text) > width();
  const int end = width() - (cut ? 1 : 0);
  Cell* const cells = &canvas_->at(x_, y_);
  const bool unicode = canvas_->unicode();
  Cell* last = nullptr;
  while (!text.empty()) {
    const auto [character, bytes, columns] = first_character(text);
    text.remove_prefix(bytes);
    if (x + static_cast<int>(columns) > end) break;
    if (columns == 0) {
      if (last != nullptr && unicode && character <= u'\uffff')
        last->combining = static_cast<char16_t>(character);
      continue;
    }
    last = &cells[x++];
    *last = {unicode ? character : ascii_for(character), 0, style};
    if (columns == 2) cells[x++] = {unicode ? 0 : U'?', 0, style};
  }
  if (!cut) return x;
  set(x, 0, U'…', style);
  return width();
}

void Area::put_right(std::string_view text, Style style) const {
  put(std::max(0, width() - width_of(text)), text, style);
}

void Area::set(int x, int y, char32_t symbol, Style style) const {
  if (x < 0 || y < 0 || x >= width() || y >= height()) return;
  canvas_->at(x_ + x, y_ + y) = {canvas_->unicode() ? symbol : ascii_for(symbol), 0, style};
}

void Area::fill(char32_t symbol, Style style) const {
  const Cell cell{canvas_->unicode() ? symbol : ascii_for(symbol), 0, style};
  for (int y = 0; y < height() && width() > 0; ++y)
    std::fill_n(&canvas_->at(x_, y_ + y), width(), cell);
}

}  // namespace zes::top::screen
