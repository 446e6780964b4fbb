#include "zes-top/screen/frame.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "support/text.hpp"
#include "zes-top/screen/verdict.hpp"

namespace zes::top::screen {
namespace {

constexpr Style key_style{Ink::accent, true};
constexpr int side_by_side_width = 160;
constexpr int process_panel_width = 66;
constexpr int least_process_rows = 3;

std::string position_text(std::chrono::milliseconds position) {
  const auto seconds =
      std::max<std::int64_t>(0, std::chrono::round<std::chrono::seconds>(position).count());
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

// The recorded time, and how far in that is.
void draw_timeline(Area area, const Replay& replay, std::chrono::system_clock::time_point time) {
  area.take_left(draw_line(area, {{local_time(time, true), strong}}) + 2);
  const Line right{{"  " + position_text(replay.position), strong},
                   {" of " + position_text(replay.length), faint}};
  draw_line(area.take_right(width_of(right)), right);
  const double part = replay.ended || replay.length.count() <= 0
                          ? 1
                          : std::chrono::duration<double>{replay.position} / replay.length;
  const auto played = std::lround(std::clamp(part, 0.0, 1.0) * area.width());
  const char* full = area.unicode() ? "━" : "=";
  const char* empty = area.unicode() ? "─" : "-";
  for (int x = 0; x < area.width(); ++x) {
    area.put(x, x < played ? full : empty, x < played ? key_style : faint);
  }
}

Text play_state_text(const Model& model) {
  constexpr Style halted{Ink::warning, true, true};
  if (model.replay && model.replay->ended) return {" END ", halted};
  if (model.paused) return {" PAUSED ", halted};
  if (model.replay) return {"playing", faint};
  const double seconds = std::chrono::duration<double>{model.interval}.count();
  const bool is_whole = model.interval.count() % 1000 == 0;
  return {"every " + (is_whole ? whole_number(seconds) : fmt::format("{:g}", seconds)) + " s",
          faint};
}

void draw_title(Area area, const Model& model) {
  Line left{{" zes-top ", {Ink::accent, true, true}}};
  if (model.replay)
    left.push_back(
        {fmt::format(" REPLAY x{:g} ", model.replay->speed), {Ink::special, true, true}});
  if (const auto origin = model.sample ? origin_label(*model.sample) : ""; !origin.empty()) {
    left.push_back({"  " + origin, {Ink::special, true}});
  }
  if (model.sample && model.sample->map_problem) {
    left.push_back({"  " + model.sample->map_problem->reason, {Ink::warning}});
  }
  if (!model.filter.empty()) left.push_back({"  filter: " + printable(model.filter), strong});
  area.take_left(draw_line(area, left) + 1);

  Line right{{fmt::format("sort: {}  ", order_name(model.order)), faint}, play_state_text(model)};
  if (model.sample && !model.replay) right.push_back({"  " + local_time(model.sample->time)});
  if (width_of(right) > area.width()) right = {right[1]};
  draw_line(area.take_right(width_of(right)), right);
}

void draw_footer(Area area, const Model& model) {
  if (model.typing) {
    draw_line(area, {{"Filter: ", key_style},
                     {printable(model.filter)},
                     {" ", {.reverse = true}},
                     {"  Enter keeps it, Esc clears it", faint}});
    return;
  }
  struct Hint {
    std::string keys;
    std::string action;
    int drop_rank;
  };
  std::vector<Hint> hints{{area.unicode() ? "↑↓" : "jk", "select", 3},
                          {"Tab", "processes", 10},
                          {"m", "next mark", 9},
                          {"o", model.by_owner ? "by process" : "by owner", 8},
                          {"s", "sort", 4},
                          {"/", "filter", 5},
                          {"e", model.engines ? "classes" : "engines", 2},
                          {"p", model.paused ? "resume" : "pause", 6},
                          {"+-", "interval", 7},
                          {"?", "help", 1},
                          {"q", "quit", 0}};
  if (model.replay) {
    std::erase_if(hints, [](const Hint& hint) { return hint.keys == "p" || hint.keys == "+-"; });
    hints.insert(hints.begin(), {{"p", model.paused ? "resume" : "pause", 1},
                                 {"+-", "speed", 1},
                                 {"[]", "seek", 1},
                                 {",.", "step", 2}});
  }
  if (model.sample && model.sample->devices.size() > 1) {
    hints.insert(hints.begin(), {area.unicode() ? "←→" : "Left/Right", "card", 2});
  }
  for (;; hints.erase(std::ranges::max_element(hints, {}, &Hint::drop_rank))) {
    for (const char* gap : {"  ", " "}) {
      Line line;
      for (const auto& hint : hints) {
        line.insert(line.end(), {{hint.keys, key_style}, {' ' + hint.action}, {gap}});
      }
      line.pop_back();
      if (width_of(line) > area.width() && hints.size() > 1) continue;
      draw_line(area, line);
      return;
    }
  }
}

void draw_help(Area area, bool replay) {
  std::vector<std::pair<const char*, const char*>> entries{
      {"Keys", ""},
      {area.unicode() ? "↑ ↓ j k" : "Up Down j k", "select a row; also PgUp, PgDn, Home and End"},
      {area.unicode() ? "← →" : "Left Right", "select a card"},
      {"Tab", "switch between the functions and the host's processes"},
      {"o", "group the processes by owner"},
      {"m", "go to the next marked function, on any card"},
      {"s", "sort by number, load, share, name or memory"},
      {"/", "filter by name, number or address; Esc clears it"},
      {"e", "show classes or physical engines; < and > scroll the engines"},
      {"p Space", "pause or resume"},
      {"+ -", replay ? "double or halve the speed" : "lengthen or shorten the interval"},
      {"q", "quit"},
      {"Columns and marks", ""},
      {"render …", "busy time, as the mean over the engines of the class"},
      {"wait share", "on a full engine: its longest wait (an estimate); use of its share"},
      {"quant quota", "the length of its turn on an engine, and its memory quota"},
      {"history", "its busiest engine, a column for each sample"},
      {"▼ WAITS", "it gets little of a full engine, and waits long: see zes-top advise"},
      {"■ LIMIT", "it uses all of its share, and the engine has no more to give"},
      {"▲ OVER", "it takes far more than its share, and another is held back"},
      {"0 zz deny", "idle; asleep; no permission"},
      {"n/a lost ?", "not supported; the card is gone; not measured in this interval"}};
  if (replay) {
    entries.insert(
        entries.begin() + 1,
        {", . [ ] { }", "seek by 1 or 10 intervals, or a tenth; 0 to 9 go to that tenth"});
  }
  for (const auto& [term, meaning] : entries) {
    const Area row = area.take_top(1);
    if (*meaning == '\0') {
      draw_rule(row, {{term, strong}});
    } else {
      row.put(2, term, key_style);
      row.put(14, meaning);
    }
  }
}

Line headline(const Model& model) {
  const auto& cards = model.sample->devices;
  const auto& card = most_notable_card(cards, *model.device());
  Line line = verdict(card, model.focuses.at(card.identity.address));
  if (cards.size() > 1) line.insert(line.begin(), {card.identity.address.str() + ' ', faint});
  return line;
}

void draw_headline(Area area, const Model& model) {
  for (const auto& line : wrap(headline(model), area.width())) draw_line(area.take_top(1), line);
}

// The rows that the tables would like, with their headings.
struct WantedRows {
  int functions = 0;
  int processes = 0;
  bool side_by_side = false;

  int rows() const { return side_by_side ? std::max(functions, processes) : functions + processes; }
};

// The filter is ignored, so that the panels stay put while it is typed. Without processes, their
// table shows only while it has the selection.
WantedRows wanted_rows(const Model& model, int width) {
  const auto& device = *model.device();
  const int functions = std::max(1, static_cast<int>(device.functions.size())) + 2;
  const auto processes = device.processes ? device.processes->size() : 2;
  if (processes == 0 && !model.in_processes) return {functions};
  return {functions, std::max(1, static_cast<int>(processes)) + 1, width >= side_by_side_width};
}

void draw_tables(Area area, const Model& model, const WantedRows& wants, int gap) {
  Area processes = area;
  if (wants.side_by_side) {
    processes = area.take_right(process_panel_width);
    area.take_right(2);
  } else {
    // When both want more than there is, the one with the selection gets most.
    const int rows = area.height() - gap;
    const int least = model.in_processes ? rows * 2 / 3 : std::min(least_process_rows, rows / 4);
    const int given = std::min(wants.processes, std::max(least, rows - wants.functions));
    area = processes.take_top(given < 2 ? area.height() : std::min(wants.functions, rows - given));
    processes.take_top(gap);
  }
  area = area.take_top(wants.functions);
  if (const auto rows = model.functions(); !rows.empty() && area.height() > 3) {
    draw_line(area.take_bottom(1), function_summary(*model.device(), *rows[model.row_in(rows)]), 2);
  }
  draw_functions(area, model);
  draw_processes(processes, model);
}

// The functions get their rows first, then the bars and the processes, and the graphs what is left.
void draw_body(Area area, const Model& model) {
  constexpr int rows_for_cards = 6;  // the heading, four cards, and the count of the rest
  constexpr int rows_for_tables = 14;
  const int gap = area.height() >= 30 ? 1 : 0;
  area.take_top(gap);
  area.take_bottom(gap);
  // Always two rows, so that the rest stays put as the headline changes.
  draw_headline(area.take_top(2), model);
  if (const auto cards = static_cast<int>(model.sample->devices.size()); cards > 1) {
    const int most = std::min(std::max(rows_for_cards, area.height() / 4), area.height() / 2);
    draw_cards(area.take_top(std::min(cards + 1, most)), model);
    area.take_top(gap);
  }
  draw_card_heading(area, model);

  WantedRows wants = wanted_rows(model, area.width());
  const auto first_rows = [&] {
    const int below = std::min(wants.processes, least_process_rows);
    return wants.functions + (wants.side_by_side || below == 0 ? 0 : below + gap);
  };
  // The fold takes a row, and another for an idle function that gets selected.
  if (first_rows() >= area.height() - gap) wants.functions -= std::max(0, idle_count(model) - 2);
  const int table_rows = wants.rows() + (wants.side_by_side ? 0 : gap);
  const int usual = model.sample->devices.size() > 1
                        ? rows_for_tables
                        : std::min(rows_for_tables, area.height() * 3 / 4);
  const int least =
      std::min(table_rows, std::max(usual, std::min(first_rows(), area.height() - gap - 1)));
  draw_bars(area.take_top(std::min({bar_count(model), area.height() - least - gap, 8})), model);
  area.take_top(gap);

  const int spare = area.height() - std::min(table_rows, std::max(least, area.height() * 2 / 3));
  if (spare >= min_band_rows + gap) {
    draw_tables(area.take_top(area.height() - spare), model, wants, gap);
    area.take_top(gap);
    return draw_graphs(area, model);
  }
  draw_tables(area, model, wants, gap);
}

}  // namespace

void draw_frame(Canvas& canvas, const Model& model) {
  Area area{canvas};
  draw_title(area.take_top(1), model);
  const Area footer = area.take_bottom(1);
  if (model.help) {
    draw_help(area, model.replay.has_value());
    footer.put(0, "Any key closes the help", faint);
    return;
  }
  draw_footer(footer, model);
  if (model.replay && model.sample)
    draw_timeline(area.take_top(1), *model.replay, model.sample->time);
  if (model.device() != nullptr) {
    draw_body(area, model);
  } else if (model.sample && model.sample->absence) {
    const Line why{{model.replay ? "No GPU: " : "Waiting: ", strong},
                   {describe(*model.sample->absence)}};
    for (const auto& line : wrap(why, area.width())) draw_line(area.take_top(1), line);
  } else {
    area.put(0, model.sample ? "No GPU" : "Measuring…", faint);
  }
}

}  // namespace zes::top::screen
