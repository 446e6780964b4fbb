#include "zes-top/output/intel_gpu_top.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include <fmt/core.h>

namespace zes::top::igt {
namespace {

Load class_load(EngineClass engine_class, double share) {
  constexpr std::array keys{"Render/3D", "Blitter", "Video", "VideoEnhance", "Compute"};
  constexpr std::array headings{"RCS", "BCS", "VCS", "VECS", "CCS"};
  const auto index = static_cast<std::size_t>(engine_class);
  return {keys.at(index), headings.at(index), 100 * share};
}

std::vector<Load> class_loads(const std::vector<EngineId>& engines,
                              const std::vector<Share>& busy) {
  std::vector<Load> loads;
  for (const auto& [engine_class, mean] : by_class(engines, busy)) {
    loads.push_back(class_load(engine_class, *mean));
  }
  return loads;
}

// intel_gpu_top knows no tiles: it numbers the engines of a class across the card.
std::vector<Load> engine_loads(const std::vector<EngineId>& engines,
                               const std::vector<Share>& busy) {
  std::vector<Load> loads;
  for (const auto engine_class : engine_classes) {
    unsigned number = 0;
    for (std::size_t index = 0; index < busy.size(); ++index) {
      if (engines[index].engine_class != engine_class) continue;
      auto& load = loads.emplace_back(class_load(engine_class, *busy[index]));
      const auto suffix = fmt::format("/{}", number++);
      load.key += suffix;
      load.heading += suffix;
    }
  }
  return loads;
}

std::vector<Client> clients_of(const DeviceSample& device) {
  std::vector<Client> clients;
  for (const auto& process : *device.processes) {
    auto& client =
        clients.emplace_back(Client{.pid = process.pid,
                                    .name = process.name,
                                    .region = device.identity.integrated ? "system" : "local",
                                    .total_bytes = process.memory_bytes,
                                    .resident_bytes = process.resident_bytes});
    for (const auto& [engine_class, mean] : process.busy) {
      if (!mean) continue;
      const auto engines =
          std::ranges::count(device.identity.engines, engine_class, &EngineId::engine_class);
      client.classes.push_back(class_load(engine_class, *mean * static_cast<double>(engines)));
    }
  }
  return clients;
}

void add_main_clock(Record& record, const std::vector<SensorState<ClockKind>>& clocks) {
  const auto clock = std::ranges::find_if(clocks, [](const auto& one) { return !one.facts.media; });
  if (clock == clocks.end() || !clock->value) return;
  record.requested_mhz = clock->value->requested_mhz;
  record.actual_mhz = clock->value->actual_mhz;
}

std::optional<double> watts_in(const std::vector<PowerSample>& powers, EnergyScope scope) {
  std::optional<double> sum;
  for (const auto& power : powers) {
    if (power.scope != scope) continue;
    if (!power.watts) return std::nullopt;
    sum = sum.value_or(0) + *power.watts;
  }
  return sum;
}

void add_watts(Record& record, const std::vector<PowerSample>& powers, bool integrated) {
  if (powers.empty()) return;
  // An integrated GPU's package is the processor's.
  const auto own = integrated ? EnergyScope::gpu : powers.front().scope;
  const auto has = [&](EnergyScope scope) {
    return std::ranges::count(powers, scope, &PowerSample::scope) != 0;
  };
  record.has_gpu_meter = has(own);
  record.has_package_meter = has(EnergyScope::package);
  record.gpu_watts = watts_in(powers, own);
  record.package_watts = watts_in(powers, EnergyScope::package);
}

// A VF in a guest has neither counters nor clocks, and its processes tell no time.
bool can_sum_processes(const DeviceSample& device) {
  if (!device.partial || device.partial->cause.cause != Cause::unsupported ||
      device.identity.engines.empty())
    return false;
  return device.processes->empty() ? device.sensors.clocks && !device.sensors.clocks->empty()
                                   : !device.partial->busy.empty();
}

// Each engine gets the mean of its class.
std::vector<Share> shares_from_processes(const DeviceSample& device) {
  std::vector<Share> busy;
  busy.reserve(device.identity.engines.size());
  for (const auto& engine : device.identity.engines)
    busy.emplace_back(
        find_share(device.partial->busy, engine.engine_class).value_or(0.0).value_or(0));
  return busy;
}

std::optional<Error> missing_load(const DeviceSample& device) {
  if (device.busy.empty()) {
    return device.problem.value_or(Error{Cause::unsupported, "the device has no engines"});
  }
  const auto unknown = std::ranges::find(device.busy, false, &Share::has_value);
  if (unknown == device.busy.end()) return std::nullopt;
  auto error = unknown->error();
  // The sampler's own remedy is a flag that this command lacks.
  const bool left_alone = device.left_unobserved || device.state != DeviceState::observed;
  if (left_alone && error.cause == Cause::unavailable && !error.remedy.empty()) {
    error.remedy = "unset ZES_SHIM_POWER";
  }
  return error;
}

}  // namespace

Result<Record> make_record(const DeviceSample& device, std::chrono::microseconds interval,
                           bool physical) {
  const auto error = missing_load(device);
  if (error && !can_sum_processes(device)) return fail(*error);

  const auto& engines = device.identity.engines;
  const auto busy = error ? shares_from_processes(device) : device.busy;
  Record record{.period_ms = std::chrono::duration<double, std::milli>{interval}.count(),
                .engines = physical ? engine_loads(engines, busy) : class_loads(engines, busy)};
  if (device.sensors.clocks) add_main_clock(record, *device.sensors.clocks);
  if (device.sensors.powers) add_watts(record, *device.sensors.powers, device.identity.integrated);
  if (device.processes) record.clients = clients_of(device);
  return record;
}

}  // namespace zes::top::igt
