#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>

#include "support/card.hpp"
#include "support/engine_id.hpp"

// What can be read of a card and seldom changes. Each kind travels as a kind of sensor does.
namespace zes {

template <typename FactsType, typename ValueType>
struct SettingKind {
  using Facts = FactsType;  // what never changes
  using Value = ValueType;

  std::string_view snapshot_key;
  std::uint32_t topic;  // its zes_shim_topic_t
};

struct NoFacts {
  bool operator==(const NoFacts&) const = default;
};

struct LimitFacts {
  std::optional<std::uint32_t> default_mw;  // the maker's sustained limit

  bool operator==(const LimitFacts&) const = default;
};

// Those that the card has; 0 is one that is switched off.
struct PowerLimits {
  std::optional<std::uint32_t> sustained_mw;
  std::optional<std::uint32_t> sustained_ms;  // the time that it holds for the mean of
  std::optional<std::uint32_t> burst_mw;
  std::optional<std::uint32_t> burst_ms;
  std::optional<std::uint32_t> peak_mw;
  std::optional<std::uint32_t> peak_ma;  // server cards limit the current instead

  bool any() const { return sustained_mw || burst_mw || peak_mw || peak_ma; }
};

// What the driver may ask of a clock.
struct ClockRange {
  std::optional<std::uint32_t> min_mhz;
  std::optional<std::uint32_t> max_mhz;
};

// How the contexts of one function share an engine; 0 is never.
struct Timeslicing {
  std::uint64_t timeslice_us = 0;
  std::uint64_t preempt_timeout_us = 0;
  std::optional<std::uint64_t> watchdog_us;
};

struct SchedulerFacts {
  EngineClass engine_class = EngineClass::render;

  bool operator==(const SchedulerFacts&) const = default;
};

struct SchedulerState {
  Timeslicing current;
  std::optional<Timeslicing> defaults;
};

// The PCI core's numbers for the window on the card's memory, and for the ROM.
inline constexpr std::uint32_t memory_bar = 2;
inline constexpr std::uint32_t rom_bar = 6;

struct BarFacts {
  std::uint32_t index = 0;

  bool operator==(const BarFacts&) const = default;
};

struct BarWindow {
  std::uint64_t base = 0;
  std::uint64_t size_bytes = 0;
};

struct Health {
  bool wedged = false;  // the driver has given the card up
};

// These two have an entry for each energy meter and for each clock, in their order.
using LimitKind = SettingKind<LimitFacts, PowerLimits>;
using RangeKind = SettingKind<NoFacts, ClockRange>;
using SchedulerKind = SettingKind<SchedulerFacts, SchedulerState>;
using BarKind = SettingKind<BarFacts, BarWindow>;
// A card has one each of these.
using LinkKind = SettingKind<NoFacts, PciLink>;
using HealthKind = SettingKind<NoFacts, Health>;

inline constexpr LimitKind limit_kind{"power_limits", 16};
inline constexpr RangeKind range_kind{"clock_ranges", 17};
inline constexpr SchedulerKind scheduler_kind{"schedulers", 18};
inline constexpr BarKind bar_kind{"bars", 19};
inline constexpr LinkKind link_kind{"links", 20};
inline constexpr HealthKind health_kind{"healths", 21};

template <template <typename Kind> typename Item>
using PerSettingKind = std::tuple<Item<LimitKind>, Item<RangeKind>, Item<SchedulerKind>,
                                  Item<BarKind>, Item<LinkKind>, Item<HealthKind>>;

void for_each_setting_kind(auto visit) {
  visit(limit_kind);
  visit(range_kind);
  visit(scheduler_kind);
  visit(bar_kind);
  visit(link_kind);
  visit(health_kind);
}

}  // namespace zes
