#include <utility>

#include <fmt/core.h>

#include "support/text.hpp"
#include "zes-top/model/marks.hpp"
#include "zes-top/output/formats.hpp"

// RFC 4180.
namespace zes::top {
namespace {

constexpr std::string_view csv_header =
    "time,interval_s,simulated,device,state,function,address,owner_kind,owner,tile,engine,class,"
    "busy,entitlement_use,mark,reason\r\n";

// Text from outside as a cell that no spreadsheet runs.
//
// A spreadsheet runs what starts with = + - or @, in quotes too, and may drop spaces and quotes
// before it. In many locales it also starts a cell at each semicolon. An apostrophe makes it text.
std::string csv_text(std::string_view raw) {
  constexpr std::string_view formula_starts = "=+-@";
  std::string cell;
  bool at_start = true;
  for (const char character : printable(raw)) {
    if (at_start && formula_starts.find(character) != std::string_view::npos) cell += '\'';
    at_start = character == ';' || (at_start && (character == ' ' || character == '"'));
    cell.append(character == '"' ? 2 : 1, character);
  }
  return cell.find_first_of(",;\"") == std::string::npos ? cell : '"' + cell + '"';
}

std::string share_cell(const Share& share) { return share ? fmt::format("{:.6f}", *share) : ""; }

// The cells from `tile` on. `use` is null where there is no such thing.
std::string engine_cells(const EngineId& engine, const Share& busy, const Share* use,
                         std::optional<MarkKind> mark) {
  const Share& first_unknown = busy && use != nullptr ? *use : busy;
  return fmt::format("{},{},{},{},{},{},{}\r\n", engine.tile, engine.name(),
                     class_name(engine.engine_class), share_cell(busy),
                     use != nullptr ? share_cell(*use) : "", mark ? mark_name(*mark) : "",
                     first_unknown ? "" : csv_text(first_unknown.error().reason));
}

std::string function_cells(const FunctionIdentity& function) {
  const auto& [number, address, owner] = function;
  return fmt::format("{},{},{},{},", number, address ? address->str() : "",
                     owner ? csv_text(owner->kind) : "", owner ? csv_text(owner->name) : "");
}

// `lead` holds the cells up to `state`.
std::string device_rows(const DeviceSample& device, const std::string& lead) {
  const auto& engines = device.identity.engines;
  std::string rows;
  for (std::size_t index = 0; index < device.functions.size(); ++index) {
    const auto& function = device.functions[index];
    const auto start = lead + function_cells(function.identity);
    for (std::size_t engine = 0; engine < engines.size(); ++engine) {
      const auto* use =
          function.entitlement_use.empty() ? nullptr : &function.entitlement_use[engine];
      rows += start;
      rows += engine_cells(engines[engine], function.busy[engine], use,
                           mark_on_engine(device, index, engine));
    }
  }
  const auto total = lead + "total,,,,";
  for (std::size_t engine = 0; engine < engines.size(); ++engine) {
    rows += total + engine_cells(engines[engine], device.busy[engine], nullptr, std::nullopt);
  }
  if (engines.empty() && device.problem) {
    rows += fmt::format("{},,,,,,{}\r\n", total, csv_text(device.problem->reason));
  }
  return rows;
}

// For each device, a row for each function and engine, and then for each engine's total.
std::string csv_view(const Sample& sample, const PrintOptions& options) {
  const auto lead =
      fmt::format("{},{:.6f},{}", utc_time(sample.time),
                  std::chrono::duration<double>{sample.interval}.count(), sample.simulated);
  std::string rows{options.with_header ? csv_header : ""};
  for (const auto& device : sample.devices) {
    rows += device_rows(device, fmt::format("{},{},{},", lead, device.identity.address.str(),
                                            state_name(device.state)));
  }
  return rows;
}

std::string usage_csv(const Usage& usage, const PrintOptions& options) {
  std::string text;
  if (options.with_header) {
    text =
        "start,end,simulated,device,measured_s,unknown_s,row,owner_kind,owner,class,engine_s,mean,"
        "peak,title,host,period,vf_hours,quota_gib_hours\r\n";
  }
  for (const auto& card : usage.cards) {
    for (const auto& row : card.rows) {
      const auto lead = fmt::format(
          "{},{},{},{},{:.6f},{:.6f},{},{},{}", utc_time(usage.start), utc_time(usage.end),
          usage.simulated, card.identity.address.str(), card.measured_s, card.unknown_s,
          row_word(row.kind), csv_text(row.owner.kind), csv_text(row.owner.name));
      // A reservation is not of a class, and stands once, so that its column adds up.
      auto reserved = figure(row.vf_hours, 1, 6, "") + ',' + figure(row.quota_gib_hours, 1, 6, "");
      const auto tail = [&] {
        return fmt::format("{},{},{},{}\r\n", csv_text(row.owner.title), csv_text(card.host),
                           usage.period, std::exchange(reserved, ","));
      };
      for (const auto& use : row.classes) {
        text += fmt::format("{},{},{},{},{},{}", lead, class_name(use.engine_class),
                            figure(use.engine_s, 1, 6, ""), figure(use.mean, 1, 6, ""),
                            figure(use.peak, 1, 6, ""), tail());
      }
      if (row.classes.empty()) text += lead + ",,,,," + tail();
    }
  }
  return text;
}

}  // namespace

constinit const Format csv_format{.flag = "--csv",
                                  .sample = csv_view,
                                  .monitor_help = "Write a row for each function and engine",
                                  .replay_help = "Write a row for each function and engine",
                                  .report = usage_csv,
                                  .report_help = "Write a row for each owner and class"};

}  // namespace zes::top
