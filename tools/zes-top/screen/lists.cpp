#include "zes-top/screen/frame.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "zes-top/model/marks.hpp"
#include "zes-top/screen/table.hpp"
#include "zes-top/screen/verdict.hpp"

namespace zes::top::screen {
namespace {

using CellText = std::function<Text(std::size_t)>;
using FunctionRows = std::vector<const FunctionSample*>;

constexpr int longest_name = 40;

Column words_column(std::string title, int width, int drop_rank, CellText text) {
  return {
      .title = std::move(title), .width = width, .drop_rank = drop_rank, .text = std::move(text)};
}

Column number_column(std::string title, int width, int drop_rank, CellText text) {
  width = std::max(width, width_of(title));
  Column column = words_column(std::move(title), width, drop_rank, std::move(text));
  column.right = true;
  column.max_width = std::max(width + 1, 7);
  return column;
}

// As wide as its longest text, if there is room.
Column label_column(std::string title, int width, std::size_t rows, CellText text) {
  Column column = words_column(std::move(title), width, 0, std::move(text));
  column.label = true;
  column.max_width = width_of(column.title);
  for (std::size_t row = 0; row < rows; ++row) {
    column.max_width = std::clamp(width_of(column.text(row).words), column.max_width, longest_name);
  }
  return column;
}

// `series` gets a row and the room for its samples.
Column history_column(std::function<std::vector<float>(std::size_t, int)> series) {
  return {.title = "history",
          .width = 7,
          .max_width = History::capacity,
          .drop_rank = 3,
          .draw = [series = std::move(series)](Area cell, std::size_t row) {
            draw_graph(cell, series(row, cell.width()));
          }};
}

std::set<EngineClass> classes_of(const DeviceSample& device) {
  std::set<EngineClass> classes;
  if (device.partial) {
    for (const auto& [engine_class, share] : device.partial->busy) classes.insert(engine_class);
  }
  for (const auto& engine : device.identity.engines) classes.insert(engine.engine_class);
  return classes;
}

Column class_column(EngineClass engine_class, DeviceState state,
                    const std::function<std::optional<Share>(std::size_t)>& share_of) {
  return number_column(std::string{class_title(engine_class)}, 4, 0, [=](std::size_t row) {
    const auto share = share_of(row);
    return share ? share_text(*share, state) : Text{"n/a", faint};
  });
}

// As many as fit in `room`. An arrow in a title tells that there are more.
void add_engine_columns(Table& table, const Model& model, const FunctionRows& rows, int room) {
  const auto& device = *model.device();
  const auto count = device.identity.engines.size();
  const auto first = model.first_engine < count ? model.first_engine : 0;
  for (std::size_t engine = first; engine < count; ++engine) {
    const auto title =
        (engine == first && first > 0 ? "<" : "") + engine_title(device.identity, engine);
    room -= width_of(title) + 1;
    if (room < 0 && engine > first) {
      table.columns.push_back(words_column(">", 1, 0, [](std::size_t) { return Text{}; }));
      return;
    }
    table.columns.push_back(number_column(title, 4, 0, [&, engine](std::size_t row) {
      return share_text(rows[row]->busy.at(engine), device.state);
    }));
  }
}

// The engine of its mark, or else the full one that it uses most. On any other, a function's wait
// is short-lived, and a high use of its entitlement costs nobody anything.
std::optional<std::size_t> full_engine_of(const DeviceSample& device,
                                          const FunctionSample& function) {
  if (function.mark) return function.mark->engine;
  std::vector<Share> shares;
  for (std::size_t engine = 0; engine < function.entitlement_use.size(); ++engine) {
    const bool is_full = device.busy[engine].value_or(0) >= full_engine_share;
    shares.emplace_back(is_full ? function.busy[engine].value_or(0) : 0);
  }
  return peak(shares) >= contender_share ? busiest(shares) : std::nullopt;
}

Style style_if(const FunctionSample& function, MarkKind kind) {
  return function.mark && function.mark->kind == kind ? mark_word(kind).style : faint;
}

Text use_text(const DeviceSample& device, const FunctionSample& function) {
  const auto engine = full_engine_of(device, function);
  if (!engine) return {};
  const auto& use = function.entitlement_use[*engine];
  return use ? Text{percent(*use), style_if(function, MarkKind::over_share)}
             : missing_text(use.error());
}

Text short_time(std::string words, Style style) {
  std::erase(words, ' ');
  return {std::move(words), style};
}

Text wait_cell(const DeviceSample& device, const FunctionSample& function) {
  const auto engine = full_engine_of(device, function);
  if (!engine) return {};
  const auto wait = wait_on(function, *engine);
  return wait ? short_time(wait_text(wait->ms), style_if(function, MarkKind::waiting))
              : Text{"?", faint};
}

Text quantum_text(const Result<std::uint64_t>& quantum_ms) {
  if (!quantum_ms) return missing_text(quantum_ms.error());
  if (*quantum_ms == 0) return {"unlim"};
  return short_time(wait_text(static_cast<double>(*quantum_ms)), {});
}

// Without VFs there is nothing to share.
void add_share_columns(Table& table, const DeviceSample& device, const FunctionRows& rows) {
  auto& columns = table.columns;
  if (peak(device.busy) >= full_engine_share) {
    columns.push_back(
        number_column("wait", 5, 0, [&](auto row) { return wait_cell(device, *rows[row]); }));
    columns.push_back(
        number_column("share", 5, 2, [&](auto row) { return use_text(device, *rows[row]); }));
  }
  columns.push_back(words_column("", 5, 6, [&](auto row) {
    return rows[row]->mark ? mark_word(rows[row]->mark->kind) : Text{};
  }));
  columns.push_back(number_column(
      "quant", 5, 1, [&](auto row) { return quantum_text(rows[row]->profile.quantum_ms); }));
  columns.push_back(number_column("quota", 5, 4, [&](auto row) {
    const auto& quota = rows[row]->profile.vram_quota_bytes;
    return quota ? Text{bytes_text(*quota)} : missing_text(quota.error());
  }));
}

void add_detail_columns(Table& table, const FunctionRows& rows) {
  table.columns.push_back(number_column("priority", 8, 7, [&](auto row) {
    const auto& priority = rows[row]->profile.priority;
    return priority ? Text{*priority} : missing_text(priority.error());
  }));
  table.columns.push_back(number_column("address", 13, 8, [&](auto row) {
    const auto& address = rows[row]->identity.address;
    return Text{address ? address->str() : "?", faint};
  }));
}

Text owner_text(const FunctionSample& function) {
  const auto& identity = function.identity;
  if (!identity.owner) return {identity.number == 0 ? "host" : "-", faint};
  return {identity.owner->label(), function.mark ? mark_word(function.mark->kind).style : Style{}};
}

Line why_empty(const Model& model, std::string_view things) {
  return {{fmt::format("no {}{}", things, model.filter.empty() ? "" : " matches"), faint}};
}

bool can_fold(const Model& model, const FunctionSample& function) {
  return model.filter.empty() &&
         model.histories.at(model.device()->identity.address).is_idle(function.identity.number);
}

// Takes the idle functions but the selected one out of `rows`: "3 idle: PF, VF 4-5".
std::string fold_idle(const Model& model, FunctionRows& rows) {
  const auto* selected = rows[model.row_in(rows)];
  std::set<std::uint32_t> folded;
  std::erase_if(rows, [&](const auto* row) {
    return row != selected && can_fold(model, *row) && folded.insert(row->identity.number).second;
  });
  auto text = fmt::format("{} idle: ", folded.size());
  if (folded.erase(0) != 0) text += folded.empty() ? "PF" : "PF, ";
  for (const char* lead = "VF "; const auto number : folded) {
    if (!folded.contains(number - 1)) {
      text += fmt::format("{}{}", std::exchange(lead, ", "), number);
    } else if (!folded.contains(number + 1)) {
      text += fmt::format("-{}", number);
    }
  }
  return text;
}

}  // namespace

int idle_count(const Model& model) {
  return static_cast<int>(std::ranges::count_if(
      model.device()->functions, [&](const auto& function) { return can_fold(model, function); }));
}

void draw_cards(Area area, const Model& model) {
  const auto& cards = model.sample->devices;
  Table table{.rows = cards.size(), .selected = model.card_row()};
  table.marked = [&](auto row) { return is_contended(cards[row]); };
  auto& columns = table.columns;
  columns.push_back(words_column("", 1, 0, [&](auto row) {
    return Text{row == model.card_row() ? ">" : "", strong};
  }));
  columns.push_back(label_column(
      "card", 12, cards.size(), [&](auto row) { return Text{cards[row].identity.address.str()}; }));
  columns.push_back(label_column("name", 8, cards.size(),
                                 [&](auto row) { return Text{cards[row].identity.name}; }));
  columns.push_back(
      words_column("state", 13, 0, [&](auto row) { return condition_text(cards[row]); }));
  columns.push_back(number_column("VFs", 3, 4, [&](auto row) {
    const auto count = cards[row].functions.size();
    return Text{count == 0 ? "?" : std::to_string(count - 1)};
  }));
  columns.push_back(number_column("busiest", 4, 0, [&](auto row) {
    const auto& busy = cards[row].busy;
    return busy.empty() ? Text{} : share_text(busy[busiest(busy).value_or(0)], cards[row].state);
  }));
  columns.push_back(history_column([&](auto row, int room) {
    return model.histories.at(cards[row].identity.address)
        .series([](const PastSample& moment) { return moment.peak; }, room);
  }));
  columns.back().max_width = area.width() / 4;
  columns.push_back({.width = 72, .max_width = 200, .drop_rank = 5});
  columns.back().draw = [&](Area cell, auto row) {
    draw_line(cell, verdict(cards[row], model.focuses.at(cards[row].identity.address)), 1);
  };
  draw_table(area, std::move(table));
}

void draw_functions(Area area, const Model& model) {
  constexpr int other_columns_width = 28;  // those that always stay
  const auto& device = *model.device();
  auto rows = model.functions();
  if (static_cast<int>(rows.size()) >= area.height() && area.height() > 2 &&
      idle_count(model) > 2) {
    const auto folded = fold_idle(model, rows);
    Area used = area.take_top(static_cast<int>(rows.size()) + 2);
    used.take_bottom(1).put(2, folded, faint);
    area = used;
  }
  Table table{.rows = rows.size(),
              .selected = model.row_in(rows),
              .focused = !model.in_processes,
              .if_empty = why_empty(model, "function")};
  table.marked = [&](auto row) { return rows[row]->mark.has_value(); };
  auto& columns = table.columns;
  columns.push_back(words_column("", 1, 0, [&](auto row) {
    return rows[row]->mark ? mark_symbol(rows[row]->mark->kind) : Text{};
  }));
  columns.push_back(label_column(
      "fn", 4, rows.size(), [&](auto row) { return Text{function_title(rows[row]->identity)}; }));
  columns.back().width = std::max(4, columns.back().max_width);
  columns.push_back(
      label_column("owner", 11, rows.size(), [&](auto row) { return owner_text(*rows[row]); }));
  if (model.engines) {
    add_engine_columns(table, model, rows, area.width() - other_columns_width);
  } else {
    for (const auto engine_class : classes_of(device)) {
      columns.push_back(class_column(engine_class, device.state, [&, engine_class](auto row) {
        return class_share(device.identity.engines, rows[row]->busy, engine_class);
      }));
    }
  }
  if (device.functions.size() > 1) add_share_columns(table, device, rows);
  if (device.functions.size() > 1 && area.width() >= 120) add_detail_columns(table, rows);
  columns.push_back(history_column([&](auto row, int room) {
    const auto peak_of = [number = rows[row]->identity.number](const PastSample& moment) {
      return moment.function_peak(number);
    };
    return model.histories.at(device.identity.address).series(peak_of, room);
  }));
  draw_table(area, std::move(table));
}

void draw_processes(Area area, const Model& model) {
  const auto& device = *model.device();
  const auto rows = model.processes();
  Table table{.rows = rows.size(),
              .selected = model.row_in(rows),
              .focused = model.in_processes,
              .if_empty = device.processes ? why_empty(model, "visible process")
                                           : Line{{describe(device.processes.error()), faint}}};
  auto& columns = table.columns;
  auto owners = label_column("owner", 10, rows.size(), [&](auto row) {
    const auto& owner = rows[row]->owner;
    return owner ? Text{owner->label()} : Text{"-", faint};
  });
  auto names = label_column(model.by_owner ? "processes" : "process", 10, rows.size(),
                            [&](auto row) { return Text{rows[row]->name}; });
  if (model.by_owner) {
    columns = {owners,
               words_column("kind", 9, 2,
                            [&](auto row) {
                              return Text{rows[row]->owner.value_or(Owner{}).kind, faint};
                            }),
               names};
  } else {
    columns = {label_column("pid", 7, rows.size(),
                            [&](auto row) { return Text{std::to_string(rows[row]->pid)}; }),
               names, owners};
    columns.front().right = true;
    columns.back().drop_rank = 2;
  }
  for (const auto engine_class : classes_of(device)) {
    columns.push_back(class_column(engine_class, device.state, [&, engine_class](auto row) {
      return find_share(rows[row]->busy, engine_class);
    }));
  }
  columns.push_back(number_column("memory", 6, 1, [&](auto row) {
    const auto& bytes = rows[row]->memory_bytes;
    return bytes ? Text{bytes_text(*bytes)} : Text{"n/a", faint};
  }));
  draw_table(area, std::move(table));
}

}  // namespace zes::top::screen
