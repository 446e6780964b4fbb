#include "icd/explain.hpp"

#include <fmt/core.h>

#include "backend/sysfs/kernel_driver.hpp"
#include "support/stuck_counter.hpp"

namespace zes::icd {
namespace {

template <typename T>
Result<> outcome_of(const Result<T>& result) {
  if (!result) return fail(result.error());
  return {};
}

// Counters are read only once the engines are known.
template <typename Read>
Result<> try_counters(Device& device, Read read) {
  return device.engines().and_then(
      [&](const EngineSet* /*engines*/) { return outcome_of(read()); });
}

Result<> try_function(Device& device, std::uint32_t function) {
  const auto engines = device.engines();
  if (!engines) return fail(engines.error());
  return device.meter().read_functions().and_then([&](const Meter::Reading& reading) -> Result<> {
    for (std::size_t engine = 0; const auto& id : (*engines)->ids()) {
      if (reading.ledger->is_stuck(engine++, function)) return fail(stuck_counter(function, id));
    }
    return {};
  });
}

Result<> try_sensor(Device& device, const auto& kind, std::uint32_t index) {
  const auto sensors = device.sensors().list(kind);
  if (!sensors) return fail(sensors.error());
  if (index >= sensors->size())
    return fail(Cause::invalid, fmt::format("there is no sensor {}", index));
  return outcome_of((*sensors)[index].read());
}

template <typename Member>
Result<> try_schedule(const Function& function, Member member) {
  return function.schedule().and_then(
      [&](const Schedule& schedule) { return outcome_of(schedule.*member); });
}

Result<> try_quota(const Function& function, const CardInfo& card) {
  return function.info().and_then([&](const FunctionInfo& info) -> Result<> {
    if (info.vram_quota_bytes) return {};
    if (card.integrated)
      return fail(Cause::unsupported, "an integrated GPU has no VRAM to share out");
    if (function.number() == 0)
      return fail(Cause::unsupported, "the PF has no quota: it keeps the rest");
    const auto* kind = sysfs::find_driver_kind(card.driver);
    return fail(Cause::unsupported, fmt::format("{} tells no VRAM quota for this VF", card.driver),
                kind != nullptr ? kind->quota_remedy : "");
  });
}

}  // namespace

Result<Explanation> explain(Device& device, zes_shim_topic_t topic, std::uint32_t index) {
  const auto from = [&](Quantity quantity, Result<> outcome) {
    const auto turn = device.binding().take_turn();
    const bool has_source = turn && (outcome || outcome.error().cause != Cause::unsupported);
    return Explanation{std::move(outcome),
                       has_source ? std::string{turn->card->source(quantity)} : ""};
  };
  const Function function{device.binding(), index};
  auto& meter = device.meter();

  for (const auto& kind : plain_kinds) {
    if (kind.topic == topic) return from(Quantity::plain_sensor, try_sensor(device, kind, index));
  }
  std::optional<Explanation> of_setting;
  for_each_setting_kind([&](const auto& kind) {
    if (kind.topic == topic) of_setting = from(Quantity::profile, try_sensor(device, kind, index));
  });
  if (of_setting) return *of_setting;
  switch (topic) {
    case ZES_SHIM_TOPIC_ENGINE_ACTIVITY:
      return from(Quantity::activity, try_counters(device, [&] { return meter.read(); }));
    case ZES_SHIM_TOPIC_VF_ACTIVITY:
      return from(Quantity::activity, try_counters(device, [&] { return meter.read_functions(); }));
    case ZES_SHIM_TOPIC_FUNCTION_ACTIVITY:
      return from(Quantity::activity, try_function(device, index));
    case ZES_SHIM_TOPIC_ENTITLEMENT:
      return from(Quantity::activity,
                  try_counters(device, [&] { return device.entitlements().read(0, 0); }));
    case ZES_SHIM_TOPIC_PROCESSES:
      return from(Quantity::processes, outcome_of(device.processes().read()));
    case ZES_SHIM_TOPIC_FREQUENCY:
      return from(Quantity::clock, try_sensor(device, clock_kind, index));
    case ZES_SHIM_TOPIC_MEMORY:
      return from(Quantity::memory, try_sensor(device, memory_kind, index));
    case ZES_SHIM_TOPIC_ENERGY:
      return from(Quantity::energy, try_sensor(device, energy_kind, index));
    case ZES_SHIM_TOPIC_QUANTUM:
      return from(Quantity::profile, try_schedule(function, &Schedule::quantum_ms));
    case ZES_SHIM_TOPIC_PRIORITY:
      return from(Quantity::profile, try_schedule(function, &Schedule::priority));
    case ZES_SHIM_TOPIC_VRAM_QUOTA:
      return from(Quantity::profile, try_quota(function, device.info()));
    case ZES_SHIM_TOPIC_VRAM_USE: return from(Quantity::profile, outcome_of(function.memory_use()));
    case ZES_SHIM_TOPIC_OWNER: return from(Quantity::owner, outcome_of(function.owner()));
    default: return fail(Cause::invalid, "unknown topic");
  }
}

}  // namespace zes::icd
