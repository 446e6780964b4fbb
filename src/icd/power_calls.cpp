// The Sysman calls of energy meters and their limits. All are read-only.

#include <algorithm>
#include <limits>
#include <vector>

#include "icd/chain.hpp"
#include "icd/entry.hpp"
#include "icd/sensor_calls.hpp"
#include "icd/stubs.hpp"
#include "icd/tables.hpp"

namespace zes::icd {
namespace {

int32_t known_or_minus_one(std::optional<uint32_t> amount) {
  constexpr uint32_t most = std::numeric_limits<int32_t>::max();
  return amount ? static_cast<int32_t>(std::min(*amount, most)) : -1;
}

zes_power_domain_t power_domain(EnergyScope scope) {
  switch (scope) {
    case EnergyScope::card: return ZES_POWER_DOMAIN_CARD;
    case EnergyScope::package: return ZES_POWER_DOMAIN_PACKAGE;
    case EnergyScope::gpu: return ZES_POWER_DOMAIN_GPU;
    case EnergyScope::tile: break;
  }
  return ZES_POWER_DOMAIN_STACK;
}

// The extension's `defaultLimit` is a pointer that programs leave uninitialised.
Result<> get_power_properties(EnergyMeter& meter, zes_power_properties_t& properties) {
  return find_in_chain<zes_power_ext_properties_t>(properties, ZES_STRUCTURE_TYPE_POWER_PROPERTIES,
                                                   ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES)
      .map([&](zes_power_ext_properties_t* link) {
        const auto limits = meter.sets().at(limit_kind, meter.index());
        set_place(meter, properties);
        properties.canControl = false;
        properties.isEnergyThresholdSupported = false;
        properties.defaultLimit = limits ? known_or_minus_one((*limits)->facts().default_mw) : -1;
        properties.minLimit = properties.maxLimit = -1;
        if (link != nullptr) link->domain = power_domain(meter.facts());
      });
}

Result<> get_energy(EnergyMeter& meter, zes_power_energy_counter_t& counter) {
  return meter.read().map([&](const EnergyCount& energy) {
    counter = {.energy = energy.microjoules, .timestamp = energy.timestamp_us};
  });
}

Result<> get_limits(EnergyMeter& meter, zes_power_sustained_limit_t* sustained,
                    zes_power_burst_limit_t* burst, zes_power_peak_limit_t* peak) {
  return meter.sets().read(limit_kind, meter.index()).map([&](const PowerLimits& limits) {
    if (sustained != nullptr) {
      *sustained = {.enabled = limits.sustained_mw > 0U,
                    .power = known_or_minus_one(limits.sustained_mw),
                    .interval = known_or_minus_one(limits.sustained_ms)};
    }
    if (burst != nullptr) *burst = {limits.burst_mw > 0U, known_or_minus_one(limits.burst_mw)};
    if (peak != nullptr) *peak = {.powerAC = known_or_minus_one(limits.peak_mw), .powerDC = -1};
  });
}

struct LimitRow {
  zes_power_level_t level;
  zes_limit_unit_t unit;
  std::optional<uint32_t> amount;
  std::optional<uint32_t> interval_ms;
};

// A meter without limits has an empty list, since programs give the meter up after an error.
Result<> list_limits(EnergyMeter& meter, uint32_t& count, zes_power_limit_ext_desc_t* out) {
  auto limits = meter.sets().read(limit_kind, meter.index());
  if (!limits) return none_if_unsupported(std::move(limits.error()), count);
  std::vector<LimitRow> rows{
      {ZES_POWER_LEVEL_SUSTAINED, ZES_LIMIT_UNIT_POWER, limits->sustained_mw, limits->sustained_ms},
      {ZES_POWER_LEVEL_BURST, ZES_LIMIT_UNIT_POWER, limits->burst_mw, limits->burst_ms},
      {ZES_POWER_LEVEL_PEAK, ZES_LIMIT_UNIT_POWER, limits->peak_mw},
      {ZES_POWER_LEVEL_PEAK, ZES_LIMIT_UNIT_CURRENT, limits->peak_ma}};
  std::erase_if(rows, [](const LimitRow& row) { return !row.amount; });
  return count_or_fill(count, out, rows.size(), [&](auto& limit, uint32_t index) {
    const auto& row = rows[index];
    limit.level = row.level;
    limit.source = ZES_POWER_SOURCE_ANY;
    limit.limitUnit = row.unit;
    limit.enabledStateLocked = limit.intervalValueLocked = limit.limitValueLocked = true;
    limit.enabled = row.amount > 0U;
    limit.interval = known_or_minus_one(row.interval_ms);
    limit.limit = known_or_minus_one(row.amount);
  });
}

Result<> get_card_meter(Device& device, zes_pwr_handle_t& handle) {
  handle = nullptr;
  return device.sensors().list(energy_kind).and_then([&](auto meters) -> Result<> {
    for (auto& meter : meters) {
      if (meter.facts() != EnergyScope::card) continue;
      set_handle(handle, meter);
      return {};
    }
    return fail(Cause::unsupported, "no energy meter covers the whole card");
  });
}

}  // namespace

void fill_card_power(zes_device_dditable_t& table) {
  table.pfnGetCardPowerDomain = Entry<get_card_meter>::call;
}

void fill_table(zes_power_dditable_t& table, Version version) {
  table.pfnGetProperties = Entry<get_power_properties>::call;
  table.pfnGetEnergyCounter = Entry<get_energy>::call;
  table.pfnGetLimits = Entry<get_limits>::call;
  unsupported(table.pfnSetLimits, table.pfnGetEnergyThreshold, table.pfnSetEnergyThreshold);
  if (version < ZE_API_VERSION_1_4) return;
  table.pfnGetLimitsExt = Entry<list_limits>::call;
  unsupported(table.pfnSetLimitsExt);
}

}  // namespace zes::icd
