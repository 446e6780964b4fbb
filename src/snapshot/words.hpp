#pragma once

#include <array>
#include <concepts>
#include <string_view>
#include <type_traits>
#include <utility>

#include "snapshot/snapshot.hpp"

// The format's words for the values of enums, each list in the order of its enum, and the keys
// of settings.
namespace zes {

inline constexpr auto cause_words =
    std::to_array<std::string_view>({"permission", "lost", "unsupported", "exhausted",
                                     "unavailable", "invalid", "no_room", "failed"});
inline constexpr auto power_words =
    std::to_array<std::string_view>({"observed", "asleep", "unobserved"});

inline constexpr auto throttle_words = std::to_array<std::pair<std::string_view, bool Throttle::*>>(
    {{"sustained_power", &Throttle::sustained_power},
     {"burst_power", &Throttle::burst_power},
     {"current", &Throttle::current},
     {"thermal", &Throttle::thermal}});

template <typename T, typename Struct>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Struct>;

// Each calls `visit(key, member)` for the members of one struct, to write them or to read them.

void for_each_member(MaybeConst<NoFacts> auto& /*facts*/, auto /*visit*/) {}

void for_each_member(MaybeConst<LimitFacts> auto& facts, auto visit) {
  visit("default_mw", facts.default_mw);
}

void for_each_member(MaybeConst<PowerLimits> auto& limits, auto visit) {
  visit("sustained_mw", limits.sustained_mw);
  visit("sustained_ms", limits.sustained_ms);
  visit("burst_mw", limits.burst_mw);
  visit("burst_ms", limits.burst_ms);
  visit("peak_mw", limits.peak_mw);
  visit("peak_ma", limits.peak_ma);
}

void for_each_member(MaybeConst<ClockRange> auto& range, auto visit) {
  visit("min_mhz", range.min_mhz);
  visit("max_mhz", range.max_mhz);
}

void for_each_member(MaybeConst<SchedulerFacts> auto& facts, auto visit) {
  visit("class", facts.engine_class);
}

void for_each_member(MaybeConst<SchedulerState> auto& state, auto visit) {
  visit("current", state.current);
  visit("defaults", state.defaults);
}

void for_each_member(MaybeConst<Timeslicing> auto& times, auto visit) {
  visit("timeslice_us", times.timeslice_us);
  visit("preempt_timeout_us", times.preempt_timeout_us);
  visit("watchdog_us", times.watchdog_us);
}

void for_each_member(MaybeConst<BarFacts> auto& facts, auto visit) { visit("index", facts.index); }

void for_each_member(MaybeConst<BarWindow> auto& window, auto visit) {
  visit("base", window.base);
  visit("size_bytes", window.size_bytes);
}

void for_each_member(MaybeConst<PciLink> auto& link, auto visit) {
  visit("generation", link.generation);
  visit("width", link.width);
}

void for_each_member(MaybeConst<Health> auto& health, auto visit) {
  visit("wedged", health.wedged);
}

template <typename T>
concept HasListedMembers = requires(T& value) { for_each_member(value, [](auto, auto&) {}); };

}  // namespace zes
