#include "zes-top/output/report.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "support/json_writer.hpp"
#include "zes-top/output/columns.hpp"
#include "zes-top/output/csv.hpp"
#include "zes-top/output/utc_time.hpp"

namespace zes::top {
namespace {

constexpr unsigned report_schema = 1;
constexpr std::size_t widest_owner = 64;

std::string_view row_word(RowKind kind) {
  constexpr std::array words{"owner", "pf", "unowned", "total"};
  return words.at(static_cast<std::size_t>(kind));
}

// An owner always has its kind after it, so that none can pass for another kind of row.
std::string row_title(const UsageRow& row) {
  constexpr std::array titles{"", "PF", "Unowned", "Total"};
  if (row.kind != RowKind::owner) return titles.at(static_cast<std::size_t>(row.kind));
  const auto& [kind, name] = row.owner;
  return fmt::format(
      "{} ({})", columns_of(name) > widest_owner ? fit_columns(name, widest_owner) : name, kind);
}

std::string figure(std::optional<double> value, double scale, int digits, const char* unknown) {
  return value ? fmt::format("{:.{}f}", *value * scale, digits) : unknown;
}

// Classes that a row never used are left out. The parts' rounding leaves a few microseconds over.
std::string row_lines(const UsageRow& row, std::size_t width) {
  constexpr double least_s = 0.0005;
  std::string text;
  const auto add_line = [&](std::string_view what, const ClassUsage& use) {
    text += fmt::format("{}  {:<13}{:>13}{:>8}{:>8}\n",
                        fit_columns(text.empty() ? row_title(row) : "", width), what,
                        figure(use.engine_s, 1, 3, "n/a"), figure(use.mean, 100, 1, "n/a"),
                        figure(use.peak, 100, 1, "n/a"));
  };
  const auto is_unknown = [](const ClassUsage& use) { return !use.engine_s; };
  if (std::ranges::all_of(row.classes, is_unknown)) {
    add_line("all", {});
    return text;
  }
  for (const auto& use : row.classes) {
    if (!use.engine_s || *use.engine_s >= least_s) add_line(class_name(use.engine_class), use);
  }
  if (text.empty()) add_line("all", {.engine_s = 0, .mean = 0, .peak = 0});
  return text;
}

std::string card_table(const CardUsage& card) {
  auto text = fmt::format("\n{}  {}  measured for {:.1f} s", card.identity.address.str(),
                          card.identity.name, card.measured_s);
  if (card.unknown_s >= 0.05) text += fmt::format(", unknown for {:.1f} s", card.unknown_s);
  std::size_t width = 0;
  for (const auto& row : card.rows) width = std::max(width, columns_of(row_title(row)));
  text += fmt::format("\n{:<{}}  {:<13}{:>13}{:>8}{:>8}\n", "Owner", width, "Class", "Engine-s",
                      "Mean %", "Peak %");
  for (const auto& row : card.rows) text += row_lines(row, width);
  if (card.reason) text += fmt::format("n/a at times: {}\n", card.reason->reason);
  return text;
}

void write_row(JsonWriter& json, const UsageRow& row) {
  json.key("row").value(row_word(row.kind));
  if (row.kind == RowKind::owner) {
    json.key("owner").object([&] {
      json.key("kind").value(row.owner.kind);
      json.key("name").value(row.owner.name);
    });
  }
  json.key("classes").array(row.classes, [&](const ClassUsage& use) {
    json.object([&] {
      json.key("class").value(class_name(use.engine_class));
      json.key("engine_s").value(use.engine_s);
      json.key("mean").value(use.mean);
      json.key("peak").value(use.peak);
    });
  });
}

void write_card(JsonWriter& json, const CardUsage& card) {
  json.key("address").value(card.identity.address.str());
  json.key("name").value(card.identity.name);
  json.key("measured_s").value(card.measured_s);
  json.key("unknown_s").value(card.unknown_s);
  if (card.reason) json.key("reason").value(card.reason->reason);
  json.key("rows").array(card.rows,
                         [&](const UsageRow& row) { json.object([&] { write_row(json, row); }); });
}

}  // namespace

std::string usage_table(const Usage& usage) {
  auto text = fmt::format("{} to {}  ({:.1f} s){}\n", utc_time(usage.start), utc_time(usage.end),
                          usage.duration_s, usage.simulated ? "  SIMULATED" : "");
  for (const auto& card : usage.cards) text += card_table(card);
  return text +
         "\nEngine-s: busy seconds, summed over the engines of the class.\n"
         "Mean, Peak: % of those engines, over the measured time and in the top interval.\n";
}

std::string usage_csv(const Usage& usage) {
  std::string text =
      "start,end,simulated,device,measured_s,unknown_s,row,owner_kind,owner,class,engine_s,mean,"
      "peak\r\n";
  for (const auto& card : usage.cards) {
    for (const auto& row : card.rows) {
      const auto lead = fmt::format(
          "{},{},{},{},{:.6f},{:.6f},{},{},{}", utc_time(usage.start), utc_time(usage.end),
          usage.simulated, card.identity.address.str(), card.measured_s, card.unknown_s,
          row_word(row.kind), csv_text(row.owner.kind), csv_text(row.owner.name));
      for (const auto& use : row.classes) {
        text += fmt::format("{},{},{},{},{}\r\n", lead, class_name(use.engine_class),
                            figure(use.engine_s, 1, 6, ""), figure(use.mean, 1, 6, ""),
                            figure(use.peak, 1, 6, ""));
      }
      if (row.classes.empty()) text += lead + ",,,,\r\n";
    }
  }
  return text;
}

std::string usage_json(const Usage& usage) {
  JsonWriter json;
  json.object([&] {
    json.key("schema").value(report_schema);
    json.key("start").value(utc_time(usage.start));
    json.key("end").value(utc_time(usage.end));
    json.key("duration_s").value(usage.duration_s);
    json.key("backend").value(usage.backend);
    json.key("simulated").boolean(usage.simulated);
    json.key("devices").array(
        usage.cards, [&](const CardUsage& card) { json.object([&] { write_card(json, card); }); });
  });
  return std::move(json).line();
}

}  // namespace zes::top
