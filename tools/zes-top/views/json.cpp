#include "zes-top/views/json.hpp"

#include <cmath>
#include <utility>

#include <nlohmann/json.hpp>

#include "zes-top/views/utc_time.hpp"

namespace zes::top {
namespace {

using Json = nlohmann::ordered_json;

void add_reason(Json& object, const Error& error, const std::string& prefix = {}) {
  object[prefix + "reason"] = error.reason;
  if (!error.remedy.empty()) object[prefix + "remedy"] = error.remedy;
}

// Six places are a microsecond in a second.
Json share_json(const Share& share) {
  return share ? Json(std::round(*share * 1e6) / 1e6) : Json();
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
  object["memory_bytes"] = process.memory_bytes ? Json(*process.memory_bytes) : Json();
  for (const auto& [engine_class, share] : process.busy) {
    if (!share) add_reason(object, share.error());
  }
  return object;
}

Json engines_json(const std::vector<EngineId>& engines, const std::vector<Share>& busy,
                  bool with_class) {
  auto list = Json::array();
  for (std::size_t index = 0; index < engines.size(); ++index) {
    Json& engine = list.emplace_back();
    engine["name"] = engines[index].name();
    engine["tile"] = engines[index].tile;
    if (with_class) engine["class"] = class_name(engines[index].engine_class);
    engine["busy"] = share_json(busy[index]);
    if (!busy[index]) add_reason(engine, busy[index].error());
  }
  return list;
}

Json function_json(const FunctionSample& function, const std::vector<EngineId>& engines) {
  const auto& [number, address, owner] = function.identity;
  Json object;
  object["function"] = number;
  object["address"] = address ? Json(address->str()) : Json();
  object["owner"] = owner ? Json{{"kind", owner->kind}, {"name", owner->name}} : Json();
  object["engines"] = engines_json(engines, function.busy, /*with_class=*/false);
  return object;
}

Json device_json(const DeviceSample& device) {
  Json object;
  object["address"] = device.identity.address.str();
  object["name"] = device.identity.name;
  object["driver"] = device.identity.driver;
  object["source"] = device.source.empty() ? Json() : Json(device.source);
  object["state"] = state_name(device.state);
  if (device.problem) add_reason(object, *device.problem);
  object["engines"] = engines_json(device.identity.engines, device.busy, /*with_class=*/true);
  auto functions = Json::array();
  for (const auto& function : device.functions) {
    functions.push_back(function_json(function, device.identity.engines));
  }
  object["functions"] = std::move(functions);
  object["processes"] = Json::array();
  if (device.processes) {
    for (const auto& process : *device.processes) {
      object["processes"].push_back(process_json(process));
    }
  } else {
    add_reason(object, device.processes.error(), "processes_");
  }
  if (device.partial) {
    object["partial"]["classes"] = classes_json(device.partial->busy);
    add_reason(object["partial"], device.partial->cause);
  }
  return object;
}

}  // namespace

std::string json_view(const Sample& sample) {
  Json object;
  object["schema"] = 1;
  object["time"] = utc_time(sample.time);
  object["interval_s"] = std::chrono::duration<double>{sample.interval}.count();
  object["backend"] = sample.backend;
  object["simulated"] = sample.simulated;
  auto& devices = object["devices"] = Json::array();
  for (const auto& device : sample.devices) devices.push_back(device_json(device));
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace zes::top
