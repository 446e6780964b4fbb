#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "support/card_settings.hpp"
#include "support/error.hpp"

// The kinds of read-only sensor that a card can have, and how a backend describes them.
namespace zes {

// The least that a card draws while it is awake, and the most that any card draws.
inline constexpr double least_watts = 0.1;
inline constexpr double most_card_watts = 950;

// What a card can draw, bursts included.
struct PowerBounds {
  double likely_watts = 0;  // more is believed only if it lasts
  double most_watts = most_card_watts;
};

struct ClockFacts {
  bool media = false;  // the video engines' own clock
  std::optional<double> min_mhz;
  std::optional<double> max_mhz;
};

// Why a clock is held down.
struct Throttle {
  bool sustained_power = false;
  bool burst_power = false;
  bool current = false;
  bool thermal = false;

  bool operator==(const Throttle&) const = default;
};

struct ClockState {
  std::optional<double> actual_mhz;  // 0 while the engines are powered down
  std::optional<double> requested_mhz;
  std::optional<double> efficient_mhz;
  Throttle throttle;
};

struct MemoryFacts {
  bool on_device = true;  // false: the system memory that an integrated GPU uses
  std::uint64_t size_bytes = 0;
};

// From wide to narrow. `gpu` is the graphics of a processor.
enum class EnergyScope : std::uint8_t { card, package, tile, gpu };

inline constexpr auto scope_words =
    std::to_array<std::string_view>({"card", "package", "tile", "gpu"});

constexpr std::string_view scope_name(EnergyScope scope) {
  return scope_words.at(static_cast<std::size_t>(scope));
}

// Neither falls, and both stand still over time that was not measured. So any two give a true mean.
struct EnergyCount {
  std::uint64_t microjoules = 0;  // since the first reading
  std::uint64_t timestamp_us = 0;
};

// The part of the card that a plain sensor measures.
enum class Site : std::uint8_t { gpu, memory };

inline constexpr auto site_words = std::to_array<std::string_view>({"gpu", "memory"});

constexpr std::string_view site_name(Site site) {
  return site_words.at(static_cast<std::size_t>(site));
}

// A kind whose sensors have facts and values of their own types.
template <typename FactsType, typename ValueType>
struct RichKind {
  using Facts = FactsType;  // what never changes
  using Value = ValueType;

  std::string_view snapshot_key;
};

using ClockKind = RichKind<ClockFacts, ClockState>;
// Bytes in use. Where the kernel hides them, that is an error and not 0.
using MemoryKind = RichKind<MemoryFacts, std::uint64_t>;
using EnergyKind = RichKind<EnergyScope, EnergyCount>;

inline constexpr ClockKind clock_kind{"clocks"};
inline constexpr MemoryKind memory_kind{"memories"};
inline constexpr EnergyKind energy_kind{"energy_meters"};

// A kind whose sensors each give one number for one site. This is all that the layers from the
// backends to the screen know of it, apart from its hwmon channels and its Sysman calls.
struct PlainKind {
  using Facts = Site;
  using Value = double;

  std::string_view name;  // in messages
  std::uint32_t topic;    // its zes_shim_topic_t
  std::string_view snapshot_key;
  struct {
    std::string_view prefix;  // of its files
    double counts_per_unit;
  } hwmon;
  struct {
    std::array<std::string_view, site_words.size()> keys;  // by site; empty if it is never there
    double least;
    double most;
  } scenario;
  struct {
    std::string_view list_key;
    std::string_view value_key;
  } json;
  struct {
    std::string_view name;
    std::string_view help;
    std::string_view index_label;  // if empty, a series is the highest value of a site
  } metric;
  struct {
    std::string_view title;
    std::string_view unit;
    double graph_top;
    bool is_rare = false;  // a card that lacks it shows nothing in its place
  } screen;                // the highest value of the card
};

inline constexpr PlainKind temperature_kind{
    .name = "temperature",
    .topic = 8,
    .snapshot_key = "thermometers",
    .hwmon = {.prefix = "temp", .counts_per_unit = 1000},
    .scenario = {.keys = {"temperature_c", "memory_temperature_c"}, .least = -100, .most = 200},
    .json = {.list_key = "temperatures", .value_key = "celsius"},
    .metric = {.name = "zes_temperature_celsius", .help = "The hottest sensor of the site."},
    .screen = {.title = "temp", .unit = "°C", .graph_top = 100}};

inline constexpr PlainKind fan_kind{
    .name = "fan",
    .topic = 15,
    .snapshot_key = "fan_meters",
    .hwmon = {.prefix = "fan", .counts_per_unit = 1},
    .scenario = {.keys = {"fan_rpm"}, .least = 0, .most = 30'000},
    .json = {.list_key = "fans", .value_key = "rpm"},
    .metric = {.name = "zes_fan_rpm",
               .help = "Turns of the fan in a minute.",
               .index_label = "fan"},
    .screen = {.title = "fan", .unit = " rpm", .graph_top = 3000, .is_rare = true}};

// Every output shows them in this order.
inline constexpr std::array plain_kinds{temperature_kind, fan_kind};

// A `T` for each plain kind.
template <typename T>
class PerPlainKind {
 public:
  T& operator[](const PlainKind& kind) { return items_[index_of(kind)]; }
  const T& operator[](const PlainKind& kind) const { return items_[index_of(kind)]; }

 private:
  static std::size_t index_of(const PlainKind& kind) {
    return std::ranges::find(plain_kinds, kind.topic, &PlainKind::topic) - plain_kinds.begin();
  }

  std::array<T, plain_kinds.size()> items_{};
};

// An `Item<Kind>` for each kind: rich, plain or a setting. `[kind]` picks one.
template <template <typename Kind> typename Item>
struct PerKind {
  Item<ClockKind> clocks;
  Item<MemoryKind> memories;
  Item<EnergyKind> energy_meters;
  PerPlainKind<Item<PlainKind>> plain;
  PerSettingKind<Item> settings;

  auto& operator[](const auto& kind) { return pick(*this, kind); }
  const auto& operator[](const auto& kind) const { return pick(*this, kind); }

 private:
  static auto& pick(auto& all, const ClockKind& /*kind*/) { return all.clocks; }
  static auto& pick(auto& all, const MemoryKind& /*kind*/) { return all.memories; }
  static auto& pick(auto& all, const EnergyKind& /*kind*/) { return all.energy_meters; }
  static auto& pick(auto& all, const PlainKind& kind) { return all.plain[kind]; }
  template <typename Facts, typename Value>
  static auto& pick(auto& all, const SettingKind<Facts, Value>& /*kind*/) {
    return std::get<Item<SettingKind<Facts, Value>>>(all.settings);
  }
};

// Calls `visit` with each kind, to which it may keep a reference.
void for_each_kind(auto visit) {
  visit(clock_kind);
  visit(memory_kind);
  visit(energy_kind);
  for (const auto& kind : plain_kinds) visit(kind);
  for_each_setting_kind(visit);
}

template <typename Kind>
struct Sensor {
  std::optional<std::uint32_t> tile;  // none: the whole card
  typename Kind::Facts facts;         // NOLINT(readability-redundant-typename): clang 15 needs it
  // Called in turn with the card's other calls. It keeps working after a rebind.
  std::function<Result<typename Kind::Value>()> read;
  bool wakes = true;  // whether `read` can wake the card
};

// A meter gives a raw count of microjoules, which may be reset. src/device makes an EnergyCount.
template <>
struct Sensor<EnergyKind> {
  std::optional<std::uint32_t> tile;
  EnergyScope facts;
  std::function<Result<std::uint64_t>()> read;
  // Only for a count that is already sound: the timestamp of what `read` just gave.
  std::function<std::uint64_t()> timestamp_us;
  // Only for a count from hardware, which can stall and jump. Called right after `read`.
  std::function<PowerBounds()> bounds;
  bool wakes = true;
};

using ClockSensor = Sensor<ClockKind>;
using MemorySensor = Sensor<MemoryKind>;
using EnergySensor = Sensor<EnergyKind>;
using PlainSensor = Sensor<PlainKind>;

// A card that has none is `unsupported`, with the reason.
template <typename Kind>
using SensorList = Result<std::vector<Sensor<Kind>>>;

// The list of a kind that a card has one of.
template <typename Kind>
SensorList<Kind> the_one(const Kind& /*kind*/, auto read, bool wakes = true) {
  return std::vector<Sensor<Kind>>{{.read = std::move(read), .wakes = wakes}};
}

// After a success it is not called again.
template <typename Kind>
using SensorFinder = std::function<SensorList<Kind>()>;

// A backend sets the finder of every kind.
using Sensors = PerKind<SensorFinder>;

}  // namespace zes
