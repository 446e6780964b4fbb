#include "zes-top/views/json.hpp"

#include <cmath>
#include <utility>

#include <nlohmann/json.hpp>

#include "zes-top/marks.hpp"
#include "zes-top/views/utc_time.hpp"

namespace zes::top {
namespace {

using Json = nlohmann::ordered_json;

constexpr int schema_version = 1;

// An ordered object copies all that it holds each time that it grows.
Json roomy_object(std::size_t keys) {
  auto object = Json::object();
  object.get_ref<Json::object_t&>().reserve(keys);
  return object;
}

void add_reason(Json& object, const Error& error, const std::string& prefix = {}) {
  object[prefix + "reason"] = error.reason;
  if (!error.remedy.empty()) object[prefix + "remedy"] = error.remedy;
}

// Six places are a microsecond in a second.
Json share_json(const Share& share) {
  return share ? Json(std::round(*share * 1e6) / 1e6) : Json();
}

template <typename T>
Json optional_json(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// The value, or null with the reason under keys that begin with its own.
template <typename T>
void add_result(Json& object, const std::string& key, const Result<T>& result) {
  object[key] = result ? Json(*result) : Json();
  if (!result) add_reason(object, result.error(), key + '_');
}

// Likewise, but an empty list stands in for null.
template <typename T>
void add_list(Json& object, const std::string& key, const Result<std::vector<T>>& list,
              Json (*convert)(const T&)) {
  object[key] = Json::array();
  if (!list) return add_reason(object, list.error(), key + '_');
  for (const auto& item : *list) object[key].push_back(convert(item));
}

double to_thousandths(double value) { return std::round(value * 1e3) / 1e3; }

Json clock_json(const ClockSample& clock) {
  Json object;
  object["tile"] = clock.tile;
  object["domain"] = clock.media ? "media" : "gpu";
  add_result(object, "actual_mhz", clock.actual_mhz.map(to_thousandths));
  object["requested_mhz"] = optional_json(clock.requested_mhz);
  object["max_mhz"] = optional_json(clock.max_mhz);
  object["throttle"] = clock.throttle;
  return object;
}

Json memory_json(const MemorySample& memory) {
  Json object;
  object["tile"] = memory.tile;
  object["location"] = memory.on_device ? "device" : "system";
  object["size_bytes"] = memory.size_bytes;
  add_result(object, "used_bytes", memory.used_bytes);
  return object;
}

Json power_json(const PowerSample& power) {
  Json object;
  object["tile"] = power.tile;
  object["domain"] = power.domain;
  add_result(object, "watts", power.watts.map(to_thousandths));
  return object;
}

Json temperature_json(const TemperatureSample& temperature) {
  Json object;
  object["site"] = temperature.site;
  add_result(object, "celsius", temperature.celsius.map(to_thousandths));
  return object;
}

Json classes_json(const ClassShares& shares) {
  auto object = Json::object();
  for (const auto& [engine_class, share] : shares) {
    object[std::string{class_name(engine_class)}] = share_json(share);
  }
  return object;
}

Json process_json(const ProcessSample& process) {
  Json object;
  object["pid"] = process.pid;
  object["name"] = process.name;
  object["classes"] = classes_json(process.busy);
  object["memory_bytes"] = optional_json(process.memory_bytes);
  for (const auto& [engine_class, share] : process.busy) {
    if (!share) add_reason(object, share.error());
  }
  return object;
}

Json engines_json(const std::vector<EngineId>& engines, const std::vector<Share>& busy,
                  bool with_class) {
  auto list = Json::array();
  for (std::size_t index = 0; index < engines.size(); ++index) {
    Json& engine = list.emplace_back(roomy_object(6));
    engine["name"] = engines[index].name();
    engine["tile"] = engines[index].tile;
    if (with_class) engine["class"] = class_name(engines[index].engine_class);
    engine["busy"] = share_json(busy[index]);
    if (!busy[index]) add_reason(engine, busy[index].error());
  }
  return list;
}

Json identity_json(const FunctionIdentity& function) {
  const auto& [number, address, owner] = function;
  Json object = roomy_object(16);
  object["function"] = number;
  object["address"] = address ? Json(address->str()) : Json();
  object["owner"] = owner ? Json{{"kind", owner->kind}, {"name", owner->name}} : Json();
  return object;
}

Json mark_json(const Mark& mark, const std::vector<EngineId>& engines) {
  const EngineId& engine = engines[mark.engine];
  return {{"kind", mark_name(mark.kind)}, {"engine", engine.name()}, {"tile", engine.tile}};
}

Json function_json(const FunctionSample& function, const std::vector<EngineId>& engines) {
  auto list = engines_json(engines, function.busy, /*with_class=*/false);
  for (std::size_t index = 0; index < function.entitlement_use.size(); ++index) {
    const Share& use = function.entitlement_use[index];
    list[index]["entitlement_use"] = share_json(use);
    if (!use && function.busy[index]) add_reason(list[index], use.error(), "entitlement_use_");
  }
  Json object = identity_json(function.identity);
  object["engines"] = std::move(list);
  object["mark"] = function.mark ? mark_json(*function.mark, engines) : Json();
  add_result(object, "quantum_ms", function.profile.quantum_ms);
  add_result(object, "priority", function.profile.priority);
  add_result(object, "vram_quota_bytes", function.profile.vram_quota_bytes);
  return object;
}

// What a sample and the list have in common.
Json card_json(const DeviceSample& device) {
  Json object = roomy_object(32);
  object["address"] = device.identity.address.str();
  object["name"] = device.identity.name;
  object["driver"] = device.identity.driver;
  if (device.problem) add_reason(object, *device.problem);
  if (device.owners_problem) add_reason(object, *device.owners_problem, "owners_");
  return object;
}

Json device_json(const DeviceSample& device) {
  Json object = card_json(device);
  object["source"] = device.source.empty() ? Json() : Json(device.source);
  object["state"] = state_name(device.state);
  object["engines"] = engines_json(device.identity.engines, device.busy, /*with_class=*/true);
  auto functions = Json::array();
  for (const auto& function : device.functions) {
    functions.push_back(function_json(function, device.identity.engines));
  }
  object["functions"] = std::move(functions);
  add_list(object, "processes", device.processes, process_json);
  if (device.partial) {
    object["partial"]["classes"] = classes_json(device.partial->busy);
    add_reason(object["partial"], device.partial->cause);
  }
  add_list(object, "clocks", device.sensors.clocks, clock_json);
  add_list(object, "memories", device.sensors.memories, memory_json);
  add_list(object, "powers", device.sensors.powers, power_json);
  add_list(object, "temperatures", device.sensors.temperatures, temperature_json);
  return object;
}

Json listed_device_json(const DeviceSample& device) {
  Json object = card_json(device);
  auto& functions = object["functions"] = Json::array();
  for (const auto& function : device.functions) {
    functions.push_back(identity_json(function.identity));
  }
  return object;
}

std::string json_line(Json head, const Sample& sample, Json (*convert)(const DeviceSample&)) {
  head["backend"] = sample.backend;
  head["simulated"] = sample.simulated;
  auto& devices = head["devices"] = Json::array();
  for (const auto& device : sample.devices) devices.push_back(convert(device));
  return head.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string json_view(const Sample& sample) {
  return json_line({{"schema", schema_version},
                    {"time", utc_time(sample.time)},
                    {"interval_s", std::chrono::duration<double>{sample.interval}.count()}},
                   sample, device_json);
}

std::string json_list(const Sample& cards) {
  return json_line({{"schema", schema_version}}, cards, listed_device_json);
}

}  // namespace zes::top
