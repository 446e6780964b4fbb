#pragma once

#include <functional>

#include "zes-top/screen/widgets.hpp"

namespace zes::top::screen {

struct Column {
  std::string title;
  int width = 0;      // the least
  int max_width = 0;  // spare room widens it up to this
  bool right = false;
  bool label = false;  // shows the selection, and is cut in the middle
  int drop_rank = 0;   // when room is short the highest goes first, and 0 never
  std::function<Text(std::size_t row)> text;
  std::function<void(Area cell, std::size_t row)> draw;  // in place of `text`
};

struct Table {
  std::vector<Column> columns;
  std::size_t rows = 0;
  std::size_t selected = 0;
  bool focused = true;
  Line if_empty;
  std::function<bool(std::size_t row)> marked;  // may be empty
};

// Draws the heading and the rows around the selected one, and tells what is out of view.
void draw_table(Area area, Table table);

}  // namespace zes::top::screen
