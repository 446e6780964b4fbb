#include "backend/mock/mock_sensors.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <set>

#include <fmt/core.h>

#include "backend/mock/file_sections.hpp"
#include "backend/mock/scenario.hpp"

namespace zes::mock {
namespace {

constexpr double most_mhz = 10'000;
constexpr double most_watts = 2000;

// A number, or [idle, full].
std::optional<Level> read_level(const TomlValue& value, double least, double most) {
  if (!value) return std::nullopt;
  const auto ends = value.is_array() ? value.array() : std::vector{value, value};
  if (ends.size() != 2) {
    value.reject(fmt::format("{} takes a number, or two: [idle, full]", in_quotes(value.key())));
    return std::nullopt;
  }
  const Level level{ends[0].number(least, most).value_or(0),
                    ends[1].number(least, most).value_or(0)};
  if (level.full < level.idle) {
    value.reject(fmt::format("{} is [idle, full], so it may not fall", in_quotes(value.key())));
  }
  return level;
}

std::optional<std::uint32_t> read_milliwatts(const TomlValue& value) {
  const auto watts = value.number(0, most_watts);
  return watts ? std::optional{static_cast<std::uint32_t>(std::lround(*watts * 1000))}
               : std::nullopt;
}

Throttle read_throttle(const TomlValue& list) {
  constexpr std::array<std::string_view, 4> names{"sustained-power", "burst-power", "current",
                                                  "thermal"};
  constexpr std::array flags{&Throttle::sustained_power, &Throttle::burst_power, &Throttle::current,
                             &Throttle::thermal};
  Throttle throttle;
  for (const auto& item : list.array()) {
    if (const auto reason = item.choice(names)) throttle.*flags.at(*reason) = true;
  }
  return throttle;
}

void check_needs(const TomlValue& value, const TomlValue& needed) {
  if (!value || needed) return;
  value.reject(fmt::format("{} needs {}", in_quotes(value.key()), in_quotes(needed.key())));
}

ClockState clock_state(const SensorSpec& spec, Level mhz, double load) {
  const bool held = spec.throttle != Throttle{} && load >= spec.throttle_load;
  return {.actual_mhz = std::round(mhz.at(held ? spec.throttle_load : load)),
          .requested_mhz = std::round(mhz.at(load)),
          .efficient_mhz = mhz.idle,
          .throttle = held ? spec.throttle : Throttle{}};
}

// Power is linear in the load, so its integral is linear in busy time.
std::uint64_t microjoules(Level watts, const Usage& usage) {
  const auto idle_ns = static_cast<long double>(usage.elapsed.count()) - usage.busy_ns;
  return std::llround((watts.idle * idle_ns + watts.full * usage.busy_ns) / 1000);
}

struct MockSensors {
  // A sensor's `read`, which gives `value(usage)`.
  auto reader(std::optional<std::uint32_t> tile, auto value) const {
    return [ask = probe, tile, value] { return ask(tile).map(value); };
  }

  SensorList<ClockKind> find(const ClockKind& /*kind*/) const {
    std::vector<ClockSensor> found;
    for (std::uint32_t tile = 0; tile < card.tiles; ++tile) {
      for (const bool media : {false, true}) {
        const auto& level = media ? spec.media_clock_mhz : spec.clock_mhz;
        if (!level) continue;
        const auto state = [&all = spec, mhz = *level](const Usage& usage) {
          return clock_state(all, mhz, usage.load);
        };
        found.push_back({tile, {media, level->idle, level->full}, reader(tile, state)});
      }
    }
    if (found.empty()) return missing_key("clock_mhz");
    return found;
  }

  SensorList<MemoryKind> find(const MemoryKind& /*kind*/) const {
    if (!spec.memory_bytes) return missing_key("memory_mib");
    const auto used = [mib = spec.memory_used_mib](const Usage& usage) -> Result<std::uint64_t> {
      if (!mib) return missing_key("memory_used_mib");
      return static_cast<std::uint64_t>(std::llround(mib->at(usage.load))) << 20;
    };
    std::vector<MemorySensor> found;
    found.reserve(card.tiles);
    for (std::uint32_t tile = 0; tile < card.tiles; ++tile) {
      found.push_back({tile,
                       {.on_device = !card.integrated, .size_bytes = *spec.memory_bytes},
                       [ask = probe, tile, used] { return ask(tile).and_then(used); }});
    }
    return found;
  }

  SensorList<EnergyKind> find(const EnergyKind& /*kind*/) const {
    if (!spec.power_w) return missing_key("power_w");
    const auto energy = [watts = *spec.power_w](const Usage& usage) {
      return microjoules(watts, usage);
    };
    const auto scope = card.integrated ? EnergyScope::package : EnergyScope::card;
    return std::vector<EnergySensor>{{std::nullopt, scope, reader(std::nullopt, energy)}};
  }

  SensorList<PlainKind> find(const PlainKind& kind) const {
    std::vector<PlainSensor> found;
    for (std::uint32_t tile = 0; tile < card.tiles; ++tile) {
      for (std::size_t site = 0; site < site_words.size(); ++site) {
        const auto& level = spec.plain[kind][site];
        if (!level) continue;
        const auto value = [range = *level](const Usage& usage) { return range.at(usage.load); };
        found.push_back({tile, static_cast<Site>(site), reader(tile, value)});
      }
    }
    if (found.empty()) return missing_key(kind.scenario.keys.front());
    return found;
  }

  // The `read` of a setting, which never changes.
  auto steady(auto value) const {
    return reader(std::nullopt, [value](const Usage& /*usage*/) { return value; });
  }

  SensorList<LimitKind> find(const LimitKind& /*kind*/) const {
    if (!spec.limits.any()) return missing_key("power_limit_w");
    return std::vector<Sensor<LimitKind>>{{{}, {spec.limits.sustained_mw}, steady(spec.limits)}};
  }

  SensorList<RangeKind> find(const RangeKind& /*kind*/) const {
    return find(clock_kind).map([&](const std::vector<ClockSensor>& clocks) {
      std::vector<Sensor<RangeKind>> found;
      for (const auto& [tile, facts, read, wakes] : clocks) {
        const Level whole{facts.min_mhz.value_or(0), facts.max_mhz.value_or(0)};
        const auto mhz = facts.media ? whole : spec.clock_range_mhz.value_or(whole);
        found.push_back(
            {tile, {}, steady(ClockRange{std::lround(mhz.idle), std::lround(mhz.full)})});
      }
      return found;
    });
  }

  SensorList<SchedulerKind> find(const SchedulerKind& /*kind*/) const {
    constexpr Timeslicing of_xe{1000, 640'000, 5'000'000};
    std::set<std::pair<std::uint32_t, EngineClass>> classes;
    for (const auto& engine : device.engines) classes.emplace(engine.tile, engine.engine_class);
    std::vector<Sensor<SchedulerKind>> found;
    found.reserve(classes.size());
    for (const auto& [tile, engine_class] : classes) {
      found.push_back({tile, {engine_class}, steady(SchedulerState{of_xe, of_xe})});
    }
    return found;
  }

  // Each window starts at a multiple of its size, in a room of its own.
  SensorList<BarKind> find(const BarKind& /*kind*/) const {
    constexpr std::uint64_t register_bytes = 16 << 20;
    constexpr std::uint64_t small_bytes = 256 << 20;
    const auto vram_bytes = card.integrated ? 0 : spec.memory_bytes.value_or(0) * card.tiles;
    const auto bytes = spec.bar_bytes.value_or(std::bit_ceil(std::max(vram_bytes, small_bytes)));
    const auto room = std::uint64_t{card.address.bus + 1} << 41U;
    const auto bar = [](std::uint32_t index, BarWindow window) {
      return Sensor<BarKind>{.facts = {index}, .read = [window] { return window; }};
    };
    return std::vector{bar(0, {room, register_bytes}),
                       bar(memory_bar, {room + (1ULL << 40U), bytes})};
  }

  SensorList<LinkKind> find(const LinkKind& kind) const {
    const auto at_most = [](std::uint32_t now, std::uint32_t most) {
      return now == 0 ? most : std::min(now, most);
    };
    return the_one(kind, steady(PciLink{at_most(spec.link.generation, card.link.generation),
                                        at_most(spec.link.width, card.link.width)}));
  }

  SensorList<HealthKind> find(const HealthKind& kind) const {
    return the_one(kind, reader({}, [](const Usage& usage) { return Health{usage.wedged}; }));
  }

  const DeviceSpec& device;
  UsageProbe probe;
  const CardInfo& card = device.info;
  const SensorSpec& spec = device.sensors;
};

}  // namespace

SensorSpec read_sensors(const TomlValue& table) {
  std::vector<std::string_view> keys{
      "clock_mhz",       "media_clock_mhz", "throttle",      "throttle_percent", "memory_mib",
      "memory_used_mib", "power_w",         "power_limit_w", "burst_limit_w",    "peak_limit_w",
      "clock_range_mhz", "link_generation", "link_width",    "bar_mib"};
  for (const auto& kind : plain_kinds) {
    std::ranges::remove_copy(kind.scenario.keys, std::back_inserter(keys), std::string_view{});
  }
  table.allow_keys(keys);
  check_needs(table["throttle"], table["clock_mhz"]);
  check_needs(table["throttle_percent"], table["throttle"]);
  check_needs(table["memory_used_mib"], table["memory_mib"]);
  check_needs(table["clock_range_mhz"], table["clock_mhz"]);
  for (const auto* limit : {"power_limit_w", "burst_limit_w", "peak_limit_w"}) {
    check_needs(table[limit], table["power_w"]);
  }
  const auto memory_bytes = read_mib(table["memory_mib"]);
  const auto memory_mib = static_cast<double>(memory_bytes.value_or(0) >> 20);
  SensorSpec spec{
      .clock_mhz = read_level(table["clock_mhz"], 0, most_mhz),
      .media_clock_mhz = read_level(table["media_clock_mhz"], 0, most_mhz),
      .throttle = read_throttle(table["throttle"]),
      .throttle_load = table["throttle_percent"].number(0, 100).value_or(0) / 100,
      .memory_bytes = memory_bytes,
      .memory_used_mib = read_level(table["memory_used_mib"], 0, memory_mib),
      .power_w = read_level(table["power_w"], 0, most_watts),
      .limits = {.sustained_mw = read_milliwatts(table["power_limit_w"]),
                 .burst_mw = read_milliwatts(table["burst_limit_w"]),
                 .peak_mw = read_milliwatts(table["peak_limit_w"])},
      .clock_range_mhz = read_level(table["clock_range_mhz"], 0, most_mhz),
      .link = {static_cast<std::uint32_t>(table["link_generation"].integer(1, 5).value_or(0)),
               static_cast<std::uint32_t>(table["link_width"].integer(1, 8).value_or(0))},
      .bar_bytes = read_mib(table["bar_mib"])};
  if (spec.limits.sustained_mw) spec.limits.sustained_ms = 1000;
  for (const auto& kind : plain_kinds) {
    const auto& [site_keys, least, most] = kind.scenario;
    for (std::size_t site = 0; site < site_keys.size(); ++site) {
      spec.plain[kind][site] = read_level(table[site_keys[site]], least, most);
    }
  }
  return spec;
}

Sensors make_sensors(const DeviceSpec& device, UsageProbe probe) {
  const MockSensors all{device, std::move(probe)};
  Sensors sensors;
  for_each_kind([&](const auto& kind) { sensors[kind] = [all, &kind] { return all.find(kind); }; });
  return sensors;
}

}  // namespace zes::mock
