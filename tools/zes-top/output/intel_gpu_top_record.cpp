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

std::vector<Load> class_loads(const DeviceSample& device) {
  std::vector<Load> loads;
  for (const auto& [engine_class, mean] : by_class(device.identity.engines, device.busy)) {
    loads.push_back(class_load(engine_class, *mean));
  }
  return loads;
}

// intel_gpu_top knows no tiles: it numbers the engines of a class across the card.
std::vector<Load> engine_loads(const DeviceSample& device) {
  std::vector<Load> loads;
  for (const auto engine_class : engine_classes) {
    unsigned number = 0;
    for (std::size_t index = 0; index < device.busy.size(); ++index) {
      if (device.identity.engines[index].engine_class != engine_class) continue;
      auto& load = loads.emplace_back(class_load(engine_class, *device.busy[index]));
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
    auto& client = clients.emplace_back(Client{.pid = process.pid, .name = process.name});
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
  record.has_gpu_meter = !integrated;
  record.has_package_meter =
      std::ranges::count(powers, EnergyScope::package, &PowerSample::scope) != 0;
  if (!integrated) record.gpu_watts = watts_in(powers, powers.front().scope);
  record.package_watts = watts_in(powers, EnergyScope::package);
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

Result<Record> make_record(const Sample& sample, RecordOptions options) {
  const auto& device = sample.devices.at(0);
  if (const auto error = missing_load(device)) return fail(*error);

  Record record{.period_ms = std::chrono::duration<double, std::milli>{sample.interval}.count(),
                .engines = options.physical ? engine_loads(device) : class_loads(device)};
  if (device.sensors.clocks) add_main_clock(record, *device.sensors.clocks);
  if (device.sensors.powers) add_watts(record, *device.sensors.powers, options.integrated);
  if (device.processes) record.clients = clients_of(device);
  return record;
}

}  // namespace zes::top::igt
