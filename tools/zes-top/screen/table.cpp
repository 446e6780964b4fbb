#include "zes-top/screen/table.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace zes::top::screen {
namespace {

int spare_width(const std::vector<Column>& columns, int width) {
  for (const auto& column : columns) width -= column.width + 1;
  return width + 1;
}

void fit(std::vector<Column>& columns, int width) {
  while (spare_width(columns, width) < 0) {
    const auto victim = std::ranges::max_element(columns, {}, &Column::drop_rank);
    if (victim->drop_rank == 0) return;
    columns.erase(victim);
  }
  // Names come before everything else.
  int spare = spare_width(columns, width);
  for (const bool labels : {true, false}) {
    for (int before = 0; before != spare;) {
      before = spare;
      for (auto& column : columns) {
        if (spare == 0 || column.label != labels || column.width >= column.max_width) continue;
        ++column.width;
        --spare;
      }
    }
  }
}

void put_cell(Area cell, const Column& column, const Text& text) {
  if (column.right) {
    cell.put_right(text.words, text.style);
  } else {
    cell.put(0, text.words, text.style);
  }
}

void draw_heading(Area area, const Table& table) {
  const Style style{.ink = Ink::accent, .bold = table.focused, .underline = true};
  area.fill(U' ', style);
  for (const auto& column : table.columns) {
    put_cell(area.take_left(column.width), column, {column.title, style});
    area.take_left(1);
  }
}

void draw_row(Area area, const Table& table, std::size_t row) {
  const Style selection{.ink = Ink::accent, .reverse = true};
  for (const auto& column : table.columns) {
    const Area cell = area.take_left(column.width);
    const Area gap = area.take_left(1);
    if (column.draw) {
      column.draw(cell, row);
      continue;
    }
    Text text = column.text(row);
    if (column.label) text.words = cut_middle(text.words, cell.width());
    if (column.label && table.focused && row == table.selected) {
      text.style = selection;
      cell.fill(U' ', selection);
      gap.fill(U' ', selection);
    }
    put_cell(cell, column, text);
  }
}

Line out_of_view(const Table& table, std::size_t first, std::size_t last) {
  Line line{{"  "}};
  const auto add = [&](std::string_view arrow, std::size_t from, std::size_t to) {
    if (from == to) return;
    int marks = 0;
    for (std::size_t row = from; table.marked && row < to; ++row)
      marks += table.marked(row) ? 1 : 0;
    line.push_back({fmt::format("{} {} more", arrow, to - from), faint});
    if (marks > 0) line.push_back({fmt::format(", {} marked (m)", marks), {Ink::warning, true}});
    line.push_back({"   "});
  };
  add("↑", 0, first);
  add("↓", last, table.rows);
  return line;
}

}  // namespace

void draw_table(Area area, Table table) {
  fit(table.columns, area.width());
  const Area heading = area.take_top(1);
  draw_heading(heading, table);
  if (table.rows == 0) {
    area.take_left(2);
    for (const auto& line : wrap(table.if_empty, area.width())) draw_line(area.take_top(1), line);
    return;
  }
  const bool scrolls = static_cast<int>(table.rows) > area.height() && area.height() > 2;
  const Area note = area.take_bottom(scrolls ? 1 : 0);
  const auto shown = std::min<std::size_t>(table.rows, area.height());
  const auto first =
      std::min(table.selected - std::min(table.selected, shown / 2), table.rows - shown);
  for (std::size_t row = first; row < first + shown; ++row) draw_row(area.take_top(1), table, row);
  if (!scrolls && shown < table.rows) {
    heading.put_right(fmt::format(" +{}", table.rows - shown), {.underline = true});
  }
  draw_line(note, out_of_view(table, first, first + shown));
}

}  // namespace zes::top::screen
