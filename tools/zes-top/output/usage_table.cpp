#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "zes-top/output/columns.hpp"
#include "zes-top/output/formats.hpp"
#include "zes-top/output/words.hpp"

namespace zes::top {
namespace {

constexpr std::size_t widest_owner = 64;

// An owner always has its kind after it, so that none can pass for another kind of row.
std::string row_title(const UsageRow& row) {
  constexpr std::array titles{"", "PF", "Unowned", "Total"};
  if (row.kind != RowKind::owner) return titles.at(static_cast<std::size_t>(row.kind));
  return titled(row.owner, widest_owner);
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
  auto text =
      fmt::format("\n{}{}{}  {}  measured for {:.1f} s", card.host, card.host.empty() ? "" : "  ",
                  card.identity.address.str(), card.identity.name, card.measured_s);
  if (card.unknown_s >= 0.05) text += fmt::format(", unknown for {:.1f} s", card.unknown_s);
  std::size_t width = 0;
  for (const auto& row : card.rows) width = std::max(width, columns_of(row_title(row)));
  text += fmt::format("\n{:<{}}  {:<13}{:>13}{:>8}{:>8}\n", "Owner", width, "Class", "Engine-s",
                      "Mean %", "Peak %");
  for (const auto& row : card.rows) text += row_lines(row, width);
  const char* heading = "Reserved";
  for (const auto& row : card.rows) {
    if (row.vf_hours.value_or(0) == 0) continue;
    if (heading != nullptr) {
      text += fmt::format("\n{:<{}}{:>15}{:>13}\n", std::exchange(heading, nullptr), width,
                          "VF-hours", "GiB-hours");
    }
    text += fmt::format("{}{:>15}{:>13}\n", fit_columns(row_title(row), width),
                        figure(row.vf_hours, 1, 3, ""), figure(row.quota_gib_hours, 1, 3, "n/a"));
  }
  if (card.reason) text += fmt::format("n/a at times: {}\n", card.reason->reason);
  return text;
}

}  // namespace

std::string usage_table(const Usage& usage, const PrintOptions& options) {
  auto text = fmt::format("{} to {}  ({:.1f} s){}\n", utc_time(usage.start), utc_time(usage.end),
                          usage.duration_s, usage.simulated ? "  SIMULATED" : "");
  if (!usage.period.empty())
    text = fmt::format("{}{}: {}", options.with_header ? "" : "\n", usage.period, text);
  for (const auto& card : usage.cards) text += card_table(card);
  if (!options.with_header) return text;
  if (usage.billed == Billed::clients) {
    text +=
        "\nClients' times are a lower bound, since a short process is missed.\n"
        "Unowned: the card's time that no client explains, that of VMs too.";
  }
  return text +
         "\nEngine-s: busy seconds, summed over the engines of the class.\n"
         "Mean, Peak: % of those engines, over the measured time and in the top interval.\n";
}

}  // namespace zes::top
