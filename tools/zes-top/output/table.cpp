#include "zes-top/output/table.hpp"

#include <algorithm>
#include <ctime>
#include <vector>

#include <fmt/core.h>

#include "zes-top/output/columns.hpp"
#include "zes-top/output/process_table.hpp"

namespace zes::top {
namespace {

constexpr std::size_t label_columns = 7;        // "Tile 1 "
constexpr std::size_t address_columns = 14;     // "0000:03:00.1  "
constexpr std::size_t cell_columns = 6;         // " 100.0"
constexpr std::size_t owner_columns_kept = 19;  // what 9 engines leave of 80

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
    if (owner) widest = std::max({widest, columns_of(owner->name), columns_of("Owner")});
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

std::string percent_cells(const std::vector<Share>& busy, Block block) {
  std::string text;
  for (std::size_t engine = block.first; engine < block.last; ++engine) {
    text += busy[engine] ? fmt::format("{:>{}.1f}", *busy[engine] * 100, cell_columns)
                         : fmt::format("{:>{}}", "n/a", cell_columns);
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
    text += row_start(layout, number == 0 ? "PF" : fmt::format("VF {}", number),
                      address ? address->str() : "", owner ? owner->name : "");
    text += percent_cells(function.busy, block);
  }
  return text + row_start(layout, "Total", "", "") + percent_cells(device.busy, block);
}

// Each reason for a missing value, once.
std::string notes_text(const DeviceSample& device) {
  std::vector<std::string_view> seen;
  std::string text;
  const auto note = [&](const Error& error) {
    if (std::ranges::find(seen, error.reason) != seen.end()) return;
    seen.emplace_back(error.reason);
    text += fmt::format("n/a: {}\n", error.reason);
    if (!error.remedy.empty()) text += fmt::format("     {}\n", error.remedy);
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

std::string device_text(const DeviceSample& device, std::size_t width) {
  auto text = title_text(device);
  const Layout layout = lay_out(device, width);
  for (const Block block : layout.blocks) {
    if (block.first != 0) text += '\n';
    text += block_text(device, layout, block);
  }
  return text + process_table(device, width) + notes_text(device) + '\n';
}

std::string heading_text(const Sample& sample) {
  const std::time_t time = std::chrono::system_clock::to_time_t(sample.time);
  std::tm local{};
  ::localtime_r(&time, &local);
  return fmt::format("{:02}:{:02}:{:02}  % busy over {:.3f} s{}\n", local.tm_hour, local.tm_min,
                     local.tm_sec, std::chrono::duration<double>{sample.interval}.count(),
                     sample.simulated ? fmt::format("  SIMULATED ({} data)", sample.backend) : "");
}

}  // namespace

std::string table_view(const Sample& sample, std::size_t width) {
  std::string text = heading_text(sample);
  for (const auto& device : sample.devices) text += device_text(device, width);
  return text;
}

}  // namespace zes::top
