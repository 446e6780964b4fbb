#include "backend/mock/scenario_file.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "backend/mock/file_sections.hpp"
#include "support/text.hpp"

namespace zes::mock {
namespace {

constexpr std::int64_t newest_version = 1;
constexpr std::size_t max_devices = 64;
constexpr std::size_t max_engines = 64;
constexpr std::int64_t max_quantum_ms = 100'000;

// A device that says nothing else is an Arc Pro B60, and the first one is on bus 3.
constexpr std::uint32_t first_bus = 3;
constexpr std::string_view default_pci_id = "8086:e211";
constexpr PciLink discrete_link{.generation = 5, .width = 8};
constexpr std::array default_engines{"rcs0", "bcs0", "vcs0", "vcs1", "vecs0", "vecs1", "ccs0"};

// Comes before the check of keys, since a newer file has keys that we do not know.
void check_version(const TomlValue& value) {
  const auto version = value.integer(1, std::numeric_limits<std::int32_t>::max());
  if (version <= newest_version) return;
  value.reject(fmt::format("version {} needs a newer zes-shim; this one reads version {}", *version,
                           newest_version));
}

void read_pci_id(const TomlValue& value, CardInfo& info) {
  const auto text = value.string().value_or(std::string{default_pci_id});
  const auto colon = text.find(':');
  const auto vendor = parse_number<std::uint16_t>(text.substr(0, colon), 16);
  const auto device = parse_number<std::uint16_t>(text.substr(colon + 1), 16);
  if (colon == std::string::npos || !vendor || !device) {
    value.reject(fmt::format("{} is not a PCI id such as '{}'", in_quotes(text), default_pci_id));
    return;
  }
  info.vendor_id = *vendor;
  info.device_id = *device;
}

CardInfo read_identity(const TomlValue& device, std::size_t index) {
  CardInfo info{.address = {.bus = first_bus + static_cast<std::uint32_t>(index)},
                .driver = device["driver"].string().value_or("xe"),
                .name = device["name"].string().value_or(""),
                .integrated = device["integrated"].boolean().value_or(false)};
  if (const auto text = device["address"].string()) {
    info.address = accept(device["address"], parse_address(*text)).value_or(info.address);
  }
  read_pci_id(device["pci_id"], info);
  if (!info.integrated) info.link = discrete_link;
  return info;
}

std::vector<EngineId> read_engines(const TomlValue& list) {
  std::vector<EngineId> engines;
  if (!list) {
    for (const auto* name : default_engines) engines.push_back(*EngineId::parse(name));
    return engines;
  }
  const auto items = list.array();
  if (items.empty() || items.size() > max_engines) {
    list.reject(fmt::format("a device has 1 to {} engines, not {}", max_engines, items.size()));
    return engines;
  }
  for (const auto& item : items) {
    const auto engine = accept(item, parse_engine(item.string().value_or("")));
    if (!engine) continue;
    if (std::ranges::count(engines, *engine) != 0) {
      item.reject(fmt::format("engine {} is listed twice", engine->label()));
    }
    engines.push_back(*engine);
  }
  std::ranges::sort(engines);
  return engines;
}

std::uint32_t count_tiles(const TomlValue& list, std::span<const EngineId> engines) {
  std::uint32_t tiles = 0;
  for (const auto& engine : engines) {
    if (engine.tile > tiles) list.reject(fmt::format("tile {} has no engine", tiles));
    tiles = engine.tile + 1;
  }
  return tiles;
}

DeviceSpec read_hardware(const TomlValue& device, std::span<const DeviceSpec> earlier) {
  device.allow_keys({"address", "pci_id", "name", "driver", "integrated", "engines", "vfs",
                     "function", "load", "vf_change", "fault", "sensors", "process", "stream",
                     "job"});
  DeviceSpec spec{.info = read_identity(device, earlier.size()),
                  .engines = read_engines(device["engines"]),
                  .sensors = read_sensors(device["sensors"])};
  spec.info.tiles = count_tiles(device["engines"], spec.engines);
  for (const auto& other : earlier) {
    if (other.info.address != spec.info.address) continue;
    device["address"].reject(fmt::format("two devices are at {}", spec.info.address.str()));
  }
  return spec;
}

std::optional<std::string> read_priority(const TomlValue& value) {
  constexpr std::array<std::string_view, 3> priorities{"low", "normal", "high"};
  return value.choice(priorities) ? value.string() : std::nullopt;
}

void read_function(const TomlValue& table, DeviceSpec& spec, std::uint32_t most_vfs) {
  table.allow_keys({"function", "owner", "owner_kind", "owner_title", "vram_quota_mib",
                    "vram_used_mib", "quantum_ms", "priority", "preempt_timeout_us",
                    "keep_idle_turn"});
  const auto number = read_function_number(table["function"].required(), most_vfs);
  const FunctionSpec function{
      .owner = read_owner(table, "vm"),
      .vram_quota_bytes = read_mib(table["vram_quota_mib"]),
      .vram_used_bytes = read_mib(table["vram_used_mib"]),
      .quantum_ms = table["quantum_ms"].integer(0, max_quantum_ms),
      .priority = read_priority(table["priority"]),
      .preempt_timeout_us = table["preempt_timeout_us"].integer(0, max_quantum_ms * 1000),
      .keep_idle_turn = table["keep_idle_turn"].boolean().value_or(false)};
  if (function.vram_quota_bytes && function.vram_used_bytes > function.vram_quota_bytes) {
    table["vram_used_mib"].reject("'vram_used_mib' is more than 'vram_quota_mib'");
  }
  if (!spec.functions.emplace(number, function).second) {
    table["function"].reject(fmt::format("function {} is described twice", number));
  }
}

}  // namespace

std::optional<Owner> read_owner(const TomlValue& table, const char* usual_kind) {
  const auto kind = table["owner_kind"].string();
  const auto title = table["owner_title"].string();
  const auto name = kind || title ? table["owner"].required().string() : table["owner"].string();
  if (!name) return std::nullopt;
  if (kind == "") table["owner_kind"].reject("'owner_kind' is empty");
  return Owner{kind.value_or(usual_kind), *name, title.value_or("")};
}

std::optional<Duration> read_seconds(const TomlValue& value, double least_s) {
  const auto seconds = value.number(least_s, static_cast<double>(longest_run.count()));
  if (!seconds) return std::nullopt;
  return std::chrono::round<Duration>(std::chrono::duration<long double>{*seconds});
}

std::optional<Duration> read_milliseconds(const TomlValue& value, double least_ms) {
  const auto ms = value.number(least_ms, 1000 * static_cast<double>(longest_run.count()));
  if (!ms) return std::nullopt;
  return std::chrono::round<Duration>(std::chrono::duration<long double, std::milli>{*ms});
}

std::optional<std::uint64_t> read_mib(const TomlValue& value) {
  const auto mib = value.integer(0, std::int64_t{1} << 30);
  return mib ? std::optional<std::uint64_t>{*mib << 20} : std::nullopt;
}

std::uint32_t read_function_number(const TomlValue& value, std::uint32_t most_vfs) {
  const auto function = static_cast<std::uint32_t>(value.integer(0, max_vfs).value_or(0));
  if (function <= most_vfs) return function;
  value.reject(fmt::format("there is no function {}: the device has 'vfs' of at most {}", function,
                           most_vfs));
  return 0;
}

std::vector<TomlValue> at_most(std::size_t most, std::string_view plural, const TomlValue& list) {
  auto tables = list.tables();
  if (tables.size() <= most) return tables;
  tables[most].reject(fmt::format("more than {} {}", most, plural));
  return {};
}

Result<Scenario> read_scenario(const TomlFile& file) {
  const auto root = file.root();
  check_version(root["version"]);
  root.allow_keys({"version", "clock", "device"});
  constexpr std::array<std::string_view, 2> clocks{"real", "manual"};
  Scenario scenario{.manual_clock = root["clock"].choice(clocks) == 1U};

  if (!root["device"]) root.reject("the scenario has no [[device]]");
  const auto tables = at_most(max_devices, "devices", root["device"]);
  for (std::size_t i = 0; i < tables.size() && file.status(); ++i) {
    scenario.devices.push_back(read_hardware(tables[i], scenario.devices));
  }
  JobReader jobs;
  // How many VFs fit is known only once every device has its address.
  for (std::size_t i = 0; i < tables.size() && file.status(); ++i) {
    auto& spec = scenario.devices[i];
    spec.vf_room = vf_room(spec.info.address, scenario.devices);
    const auto most_vfs = read_timeline(tables[i], spec);
    for (const auto& table : tables[i]["function"].tables()) read_function(table, spec, most_vfs);
    read_processes(tables[i]["process"], spec, most_vfs);
    jobs.read(tables[i], spec, most_vfs);
  }
  return file.status().map([&] { return std::move(scenario); });
}

}  // namespace zes::mock
