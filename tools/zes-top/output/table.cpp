#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <vector>

#include <fmt/core.h>

#include "zes-top/model/marks.hpp"
#include "zes-top/output/columns.hpp"
#include "zes-top/output/formats.hpp"
#include "zes-top/output/headline.hpp"
#include "zes-top/output/words.hpp"

namespace zes::top {
namespace {

constexpr std::size_t label_columns = 7;        // "Tile 1 "
constexpr std::size_t address_columns = 14;     // "0000:03:00.1  "
constexpr std::size_t cell_columns = 6;         // " 100.0"
constexpr std::size_t owner_columns_kept = 19;  // what 9 engines leave of 80
constexpr std::size_t pid_columns = 8;          // "4194304 "
constexpr std::size_t memory_columns = 9;       // " 196608.0"
constexpr std::size_t least_name_columns = 4;
constexpr std::size_t most_name_columns = 15;  // what the kernel keeps of a name

// Engines [first, last) of one tile.
struct Block {
  std::size_t first = 0;
  std::size_t last = 0;
};

struct Layout {
  std::vector<Block> blocks;
  std::size_t owner_columns = 0;  // 0: no such column
  bool addresses = false;
};

std::size_t owner_name_columns(const DeviceSample& device) {
  std::size_t widest = 0;
  for (const auto& function : device.functions) {
    const auto& owner = function.identity.owner;
    if (owner) widest = std::max({widest, columns_of(owner->label()), columns_of("Owner")});
  }
  return widest;
}

// When room is short the addresses go first, then long names are cut, and then the engines wrap.
Layout lay_out(const DeviceSample& device, std::size_t width) {
  const std::size_t owner = owner_name_columns(device);
  const std::size_t least = label_columns + std::min(owner, owner_columns_kept);
  width = std::max(width, least + cell_columns);
  const std::size_t max_cells = (width - least) / cell_columns;

  Layout layout;
  std::size_t cells = 0;
  const auto& engines = device.identity.engines;
  for (std::size_t first = 0, last = 0; first < engines.size(); first = last) {
    while (last < engines.size() && last - first < max_cells &&
           engines[last].tile == engines[first].tile) {
      ++last;
    }
    layout.blocks.push_back({first, last});
    cells = std::max(cells, last - first);
  }
  const std::size_t room = width - label_columns - cells * cell_columns;
  layout.owner_columns = std::min(owner, room);
  layout.addresses = owner + address_columns <= room;
  return layout;
}

std::string row_start(const Layout& layout, std::string_view label, std::string_view address,
                      std::string_view owner) {
  std::string text = fit_columns(label, label_columns);
  if (layout.addresses) text += fit_columns(address, address_columns);
  if (layout.owner_columns != 0) text += fit_columns(owner, layout.owner_columns);
  return text;
}

std::string percent_cell(const Share* share) {
  return share != nullptr && *share ? fmt::format("{:>{}.1f}", **share * 100, cell_columns)
                                    : fmt::format("{:>{}}", "n/a", cell_columns);
}

std::string percent_cells(const std::vector<Share>& busy, Block block) {
  std::string text;
  for (std::size_t engine = block.first; engine < block.last; ++engine) {
    text += percent_cell(&busy[engine]);
  }
  return text + '\n';
}

std::string block_text(const DeviceSample& device, const Layout& layout, Block block) {
  const auto& engines = device.identity.engines;
  const auto tile =
      engines.back().tile > 0 ? fmt::format("Tile {}", engines[block.first].tile) : "";
  std::string text = row_start(layout, tile, "Address", "Owner");
  for (std::size_t engine = block.first; engine < block.last; ++engine) {
    text += fmt::format("{:>{}}", engines[engine].name(), cell_columns);
  }
  text += '\n';
  for (const auto& function : device.functions) {
    const auto& [number, address, owner] = function.identity;
    text += row_start(layout, function_title(function.identity), address ? address->str() : "",
                      owner ? owner->label() : "");
    text += percent_cells(function.busy, block);
  }
  return text + row_start(layout, "Total", "", "") + percent_cells(device.busy, block);
}

std::set<EngineClass> classes_shown(const DeviceSample& device) {
  std::set<EngineClass> classes;
  const auto add = [&](const ClassShares& shares) {
    for (const auto& [engine_class, share] : shares) classes.insert(engine_class);
  };
  for (const auto& process : *device.processes) add(process.busy);
  if (device.partial) add(device.partial->busy);
  return classes;
}

std::string class_cells(const ClassShares& shares, const std::set<EngineClass>& classes) {
  std::string text;
  for (const auto engine_class : classes) {
    const auto share = find_share(shares, engine_class);
    text += percent_cell(share ? &*share : nullptr);
  }
  return text;
}

std::string memory_text(std::optional<std::uint64_t> bytes) {
  return bytes ? fmt::format("{:.1f}", static_cast<double>(*bytes) / (1U << 20U)) : "n/a";
}

double busiest_class(const ProcessSample& process) {
  double most = 0;
  for (const auto& [engine_class, share] : process.busy) most = std::max(most, share.value_or(0));
  return most;
}

// A row for each process, busiest first, and the partial sum if there is one. Empty without either.
std::string process_table(const DeviceSample& device, std::size_t width) {
  if (!device.processes || (device.processes->empty() && !device.partial)) return {};
  const auto classes = classes_shown(device);
  const std::size_t fixed = pid_columns + memory_columns + classes.size() * cell_columns;
  const std::size_t name_columns =
      std::clamp(width - std::min(width, fixed), least_name_columns, most_name_columns);
  const auto row_head = [&](std::string_view pid, std::string_view name, std::string_view memory) {
    return fmt::format("{:<{}}{}{:>{}}", pid, pid_columns, fit_columns(name, name_columns), memory,
                       memory_columns);
  };

  std::string text = '\n' + row_head("PID", "Process", "MiB");
  for (const auto engine_class : classes) {
    text += fmt::format("{:>{}}", class_prefix(engine_class), cell_columns);
  }
  // What the page leaves goes to the owner.
  const auto owner_columns = width - std::min(width, fixed + name_columns + 2);
  const auto owner_cell = [&](const std::string& words) {
    return owner_columns < least_name_columns || words.empty()
               ? "\n"
               : "  " + std::string{first_columns(words, owner_columns)} + '\n';
  };
  text += owner_cell(
      std::ranges::any_of(*device.processes, [](const auto& one) { return one.owner.has_value(); })
          ? "Owner"
          : "");

  auto processes = *device.processes;
  std::ranges::stable_sort(processes, std::greater{}, busiest_class);
  for (const auto& process : processes) {
    text += row_head(std::to_string(process.pid), process.name, memory_text(process.memory_bytes));
    text += class_cells(process.busy, classes) +
            owner_cell(process.owner ? process.owner->label() : "");
  }
  if (!device.partial) return text;
  return text + row_head("PARTIAL", "sum", "") + class_cells(device.partial->busy, classes) +
         "\nPARTIAL: without VMs, and processes that ended or that you may not inspect\n";
}

// Each reason for a missing value, once.
std::string notes_text(const DeviceSample& device) {
  std::vector<std::string_view> seen;
  std::string text;
  const auto note = [&](const Error& error) {
    if (std::ranges::find(seen, error.reason) != seen.end()) return;
    seen.emplace_back(error.reason);
    text += note_lines(error);
  };
  const auto note_all = [&](const std::vector<Share>& busy) {
    for (const auto& share : busy) {
      if (!share) note(share.error());
    }
  };
  if (device.problem) note(*device.problem);
  note_all(device.busy);
  for (const auto& function : device.functions) note_all(function.busy);
  if (!device.processes) {
    note(device.processes.error());
    return text;
  }
  for (const auto& process : *device.processes) {
    for (const auto& [engine_class, share] : process.busy) {
      if (!share) note(share.error());
    }
  }
  return text;
}

std::string title_text(const DeviceSample& device) {
  const auto& identity = device.identity;
  auto text = fmt::format("{}  {}  ({}{}{})", identity.address.str(), identity.name,
                          identity.driver, device.source.empty() ? "" : ", from ", device.source);
  if (device.state != DeviceState::observed) text += fmt::format("  {}", state_name(device.state));
  return text + '\n';
}

std::string page_lines(const std::string& words, std::size_t width) {
  std::string text;
  for (const auto line : wrap_words(words, width)) text.append(first_columns(line, width)) += '\n';
  return text;
}

std::string sensor_words(const SensorSamples& sensors) {
  std::string words;
  const auto add = [&](const std::string& more) { words += (words.empty() ? "" : ", ") + more; };
  for (const auto& [title, value] : sensor_readings(sensors)) {
    if (value) add(title + ' ' + *value);
  }
  if (const auto throttled = throttle_text(sensors); !throttled.empty()) add(throttled);
  return words;
}

// "waiting: front-desk (VF 2) on rcs0, up to 100 ms (an estimate)"
std::string mark_words(const DeviceSample& device, const FunctionSample& function, Mark mark) {
  const auto& identity = function.identity;
  auto words = fmt::format("{}: {} on {}", mark_name(mark.kind), named_function(identity),
                           engine_title(device.identity, mark.engine));
  const auto wait = wait_on(function, mark.engine);
  if (mark.kind == MarkKind::waiting && wait) {
    return words + fmt::format(", up to {} (an estimate)", wait_text(wait->ms));
  }
  return words + fmt::format(", {} of its share", percent(entitlement_use(function).value_or(0)));
}

// The headline, the marks and the sensors.
std::string summary_text(const DeviceSample& device, std::size_t width) {
  const auto [lead, rest] = headline_of(device, find_focus(device));
  auto text = '\n' + page_lines(lead + rest, width);
  for (const auto& function : device.functions) {
    if (function.mark) text += page_lines(mark_words(device, function, *function.mark), width);
  }
  text += page_lines(sensor_words(device.sensors), width);
  const auto link = current_link(device.sensors);
  return link ? text + page_lines("link " + link_words(*link), width) : text;
}

std::string device_text(const DeviceSample& device, std::size_t width) {
  auto text = title_text(device);
  const Layout layout = lay_out(device, width);
  for (const Block block : layout.blocks) {
    if (block.first != 0) text += '\n';
    text += block_text(device, layout, block);
  }
  return text + summary_text(device, width) + process_table(device, width) + notes_text(device) +
         '\n';
}

std::string heading_text(const Sample& sample) {
  const auto origin = origin_label(sample);
  return fmt::format("{}  % busy over {:.3f} s{}\n", local_time(sample.time),
                     std::chrono::duration<double>{sample.interval}.count(),
                     origin.empty() ? "" : "  " + origin);
}

// Functions by engines, and then an empty line. Each tile gets a block, or several if its engines
// do not fit on the page.
std::string table_view(const Sample& sample, const PrintOptions& options) {
  std::string text = heading_text(sample);
  for (const auto& device : sample.devices) text += device_text(device, options.width);
  return text;
}

}  // namespace

constinit const Format table_format{.flag = "--table",
                                    .shows_sensors = true,
                                    .sample = table_view,
                                    .monitor_help = "Write a plain table for each sample",
                                    .replay_help = "Write a table for each interval",
                                    .list = list_table,
                                    .report = usage_table,
                                    .report_help = "Write a table (the default)"};

}  // namespace zes::top
