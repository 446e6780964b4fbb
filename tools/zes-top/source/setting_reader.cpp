#include "zes-top/source/setting_reader.hpp"

#include <algorithm>
#include <utility>

namespace zes::top {
namespace {

// Sysman gives a negative number for one that is unknown.
std::optional<std::uint32_t> known_amount(auto amount) {
  return amount < 0 ? std::nullopt : std::optional{static_cast<std::uint32_t>(amount)};
}

// Lists items with the Sysman call `list`. `read(item, state)` gives the result for each.
template <typename Kind, typename Item>
StateList<Kind> read_each(const Kind& kind, DeviceLink& link,
                          ze_result_t (*list)(zes_device_handle_t, std::uint32_t*, Item*),
                          auto read) {
  const auto topic = static_cast<zes_shim_topic_t>(kind.topic);
  std::vector<Item> items;
  auto result =
      enumerate(items, [&](auto* count, Item* out) { return list(link.handle(), count, out); });
  if (result == ZE_RESULT_SUCCESS && items.empty()) result = ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  if (result != ZE_RESULT_SUCCESS) return link.failure(result, topic);
  std::vector<SensorState<Kind>> states(items.size());
  for (std::uint32_t index = 0; index < items.size(); ++index) {
    result = read(items[index], states[index]);
    if (result != ZE_RESULT_SUCCESS) states[index].value = link.failure(result, topic, index);
  }
  return states;
}

template <typename Kind>
StateList<Kind> one_state(const Kind& kind, DeviceLink& link, ze_result_t result, auto value) {
  std::vector<SensorState<Kind>> states{{.value = value}};
  if (result != ZE_RESULT_SUCCESS) {
    states.front().value = link.failure(result, static_cast<zes_shim_topic_t>(kind.topic));
  }
  return states;
}

void add_limit(PowerLimits& limits, const zes_power_limit_ext_desc_t& limit) {
  const std::pair amounts{known_amount(limit.limit), known_amount(limit.interval)};
  if (limit.level == ZES_POWER_LEVEL_SUSTAINED) {
    std::tie(limits.sustained_mw, limits.sustained_ms) = amounts;
  } else if (limit.level == ZES_POWER_LEVEL_BURST) {
    std::tie(limits.burst_mw, limits.burst_ms) = amounts;
  } else {
    (limit.limitUnit == ZES_LIMIT_UNIT_CURRENT ? limits.peak_ma : limits.peak_mw) = amounts.first;
  }
}

StateList<LimitKind> read_setting(const LimitKind& kind, DeviceLink& link) {
  const auto& power = link.api().Power;
  return read_each(kind, link, link.api().Device.pfnEnumPowerDomains, [&](auto meter, auto& state) {
    zes_power_properties_t facts{.stype = ZES_STRUCTURE_TYPE_POWER_PROPERTIES};
    power.pfnGetProperties(meter, &facts);
    state = {tile_of(facts), {known_amount(facts.defaultLimit)}};
    std::uint32_t count = 4;  // there are no more
    std::vector<zes_power_limit_ext_desc_t> limits(count,
                                                   {ZES_STRUCTURE_TYPE_POWER_LIMIT_EXT_DESC});
    const auto result = power.pfnGetLimitsExt(meter, &count, limits.data());
    if (result != ZE_RESULT_SUCCESS) return result;
    limits.resize(count);
    for (const auto& limit : limits) add_limit(*state.value, limit);
    return count > 0 ? result : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  });
}

StateList<RangeKind> read_setting(const RangeKind& kind, DeviceLink& link) {
  return read_each(kind, link, link.api().Device.pfnEnumFrequencyDomains,
                   [&](auto clock, auto& state) {
                     zes_freq_range_t range{};
                     const auto result = link.api().Frequency.pfnGetRange(clock, &range);
                     state.value = ClockRange{known_amount(range.min), known_amount(range.max)};
                     return result;
                   });
}

ze_result_t read_timeslicing(const zes_scheduler_dditable_t& api, zes_sched_handle_t scheduler,
                             bool defaults, Timeslicing& out) {
  zes_sched_timeslice_properties_t slice{.stype = ZES_STRUCTURE_TYPE_SCHED_TIMESLICE_PROPERTIES};
  const auto result = api.pfnGetTimesliceModeProperties(scheduler, defaults, &slice);
  out = {slice.interval, slice.yieldTimeout};
  zes_sched_timeout_properties_t timeout{.stype = ZES_STRUCTURE_TYPE_SCHED_TIMEOUT_PROPERTIES};
  if (api.pfnGetTimeoutModeProperties(scheduler, defaults, &timeout) == ZE_RESULT_SUCCESS) {
    const auto us = timeout.watchdogTimeout;
    out.watchdog_us = us == ZES_SCHED_WATCHDOG_DISABLE ? 0 : us;
  }
  return result;
}

// Both classes of video engines are "media", so a recording tells them apart no more than Sysman.
EngineClass class_behind(zes_engine_type_flags_t flags) {
  if ((flags & ZES_ENGINE_TYPE_FLAG_RENDER) != 0) return EngineClass::render;
  if ((flags & ZES_ENGINE_TYPE_FLAG_DMA) != 0) return EngineClass::copy;
  return (flags & ZES_ENGINE_TYPE_FLAG_MEDIA) != 0 ? EngineClass::video : EngineClass::compute;
}

StateList<SchedulerKind> read_setting(const SchedulerKind& kind, DeviceLink& link) {
  const auto& api = link.api().Scheduler;
  return read_each(kind, link, link.api().Device.pfnEnumSchedulers, [&](auto handle, auto& state) {
    zes_sched_properties_t facts{.stype = ZES_STRUCTURE_TYPE_SCHED_PROPERTIES};
    api.pfnGetProperties(handle, &facts);
    state = {tile_of(facts), {class_behind(facts.engines)}};
    auto& [current, defaults] = *state.value;
    if (read_timeslicing(api, handle, true, defaults.emplace()) != ZE_RESULT_SUCCESS)
      defaults.reset();
    return read_timeslicing(api, handle, false, current);
  });
}

StateList<BarKind> read_setting(const BarKind& kind, DeviceLink& link) {
  return read_each(kind, link, link.api().Device.pfnPciGetBars, [](const auto& bar, auto& state) {
    state = {{}, {bar.index}, BarWindow{bar.base, bar.size}};
    return ZE_RESULT_SUCCESS;
  });
}

StateList<LinkKind> read_setting(const LinkKind& kind, DeviceLink& link) {
  zes_pci_state_t state{.stype = ZES_STRUCTURE_TYPE_PCI_STATE};
  const auto result = link.api().Device.pfnPciGetState(link.handle(), &state);
  return one_state(kind, link, result, to_link(state.speed));
}

StateList<HealthKind> read_setting(const HealthKind& kind, DeviceLink& link) {
  zes_device_state_t state{.stype = ZES_STRUCTURE_TYPE_DEVICE_STATE};
  const auto result = link.api().Device.pfnGetState(link.handle(), &state);
  return one_state(kind, link, result, Health{(state.reset & ZES_RESET_REASON_FLAG_WEDGED) != 0});
}

// As of a card that sleeps or is unbound, or of a relay that is silent.
bool may_come_soon(const auto& states) {
  const auto passes = [](const auto& result) {
    return !result &&
           (result.error().cause == Cause::unavailable || result.error().cause == Cause::lost);
  };
  return passes(states) || (states && std::ranges::any_of(*states, [&](const auto& state) {
                              return passes(state.value);
                            }));
}

}  // namespace

void SettingReader::add_to(SensorStates& states, DeviceLink& link, bool all) {
  const auto now = Clock::now();
  bool has_renewed_one = false;
  for_each_setting_kind([&](const auto& kind) {
    const bool is_shown = kind.topic == limit_kind.topic || kind.topic == link_kind.topic;
    if (!is_shown && !all) return;
    auto& kept = kept_[kind];
    const bool is_overdue = !kept.expiry || now >= *kept.expiry + refresh_period;
    if (is_overdue || (now >= *kept.expiry && !std::exchange(has_renewed_one, true))) {
      kept.states = read_setting(kind, link);
      const auto has_value = [](const auto& state) { return state.value.has_value(); };
      const bool is_watched = is_shown || kind.topic == health_kind.topic;
      const bool soon =
          (is_watched && kept.states && std::ranges::any_of(*kept.states, has_value)) ||
          may_come_soon(kept.states);
      kept.expiry = now + (soon ? refresh_period : absence_period);
    }
    states[kind] = kept.states;
  });
}

}  // namespace zes::top
