#include <cmath>
#include <utility>

#include "support/json_writer.hpp"
#include "zes-top/model/marks.hpp"
#include "zes-top/output/formats.hpp"

// Each `add_` function writes members of the object that is open.
namespace zes::top {
namespace {

constexpr unsigned schema_version = 1;

void add_reason(JsonWriter& json, const Error& error, const std::string& prefix = {}) {
  json.key(prefix + "reason").value(error.reason);
  if (!error.remedy.empty()) json.key(prefix + "remedy").value(error.remedy);
}

// Six places are a microsecond in a second.
void add_share(JsonWriter& json, std::string_view key, const Share& share) {
  json.key(key);
  share ? json.value(std::round(*share * 1e6) / 1e6) : json.null();
}

// The value, or null with the reason under keys that begin with its own.
template <typename T>
void add_result(JsonWriter& json, std::string_view key, const Result<T>& result) {
  if (result) return json.key(key).value(*result);
  json.key(key).null();
  add_reason(json, result.error(), std::string{key} + '_');
}

// An array with an object for each item, which `add(json, item)` fills.
void add_objects(JsonWriter& json, std::string_view key, const auto& items, auto add) {
  json.key(key).array(items, [&](const auto& item) { json.object([&] { add(json, item); }); });
}

// As add_result, but an empty list stands in for null.
template <typename T>
void add_list(JsonWriter& json, std::string_view key, const Result<std::vector<T>>& list,
              auto add) {
  if (list) return add_objects(json, key, *list, add);
  add_objects(json, key, std::vector<T>{}, add);
  add_reason(json, list.error(), std::string{key} + '_');
}

double to_thousandths(double value) { return std::round(value * 1e3) / 1e3; }

void add_clock(JsonWriter& json, const SensorState<ClockKind>& clock) {
  json.key("tile").value(clock.tile.value_or(0));
  json.key("domain").value(clock.facts.media ? "media" : "gpu");
  add_result(json, "actual_mhz", actual_mhz(clock).map(to_thousandths));
  json.key("requested_mhz").value(clock.value ? clock.value->requested_mhz : std::nullopt);
  json.key("max_mhz").value(clock.facts.max_mhz);
  json.key("throttle").array(throttle_names(clock), [&](auto name) { json.value(name); });
}

void add_memory(JsonWriter& json, const SensorState<MemoryKind>& memory) {
  json.key("tile").value(memory.tile.value_or(0));
  json.key("location").value(memory.facts.on_device ? "device" : "system");
  json.key("size_bytes").value(memory.facts.size_bytes);
  add_result(json, "used_bytes", memory.value);
}

void add_power(JsonWriter& json, const PowerSample& power) {
  json.key("tile").value(power.tile);
  json.key("domain").value(scope_name(power.scope));
  add_result(json, "watts", power.watts.map(to_thousandths));
  if (const auto limit = limit_watts(power)) json.key("limit_watts").value(*limit);
}

void add_sensors(JsonWriter& json, const SensorSamples& sensors) {
  add_list(json, "clocks", sensors.clocks, add_clock);
  add_list(json, "memories", sensors.memories, add_memory);
  add_list(json, "powers", sensors.powers, add_power);
  for (const auto& kind : plain_kinds) {
    add_list(json, kind.json.list_key, sensors[kind], [&](JsonWriter& out, const auto& sensor) {
      out.key("tile").value(sensor.tile.value_or(0));
      out.key("site").value(site_name(sensor.facts));
      add_result(out, kind.json.value_key, sensor.value.map(to_thousandths));
    });
  }
}

void add_link(JsonWriter& json, const DeviceSample& device) {
  const auto link = current_link(device.sensors);
  if (!link) {
    json.key("link").null();
    return add_reason(json, link.error(), "link_");
  }
  json.key("link").object([&] {
    const auto [generation, width] = device.identity.fastest_link;
    json.key("generation").value(link->generation);
    json.key("width").value(link->width);
    if (generation != 0) json.key("max_generation").value(generation);
    if (width != 0) json.key("max_width").value(width);
  });
}

void add_classes(JsonWriter& json, const ClassShares& shares) {
  json.key("classes").object([&] {
    for (const auto& entry : shares) add_share(json, class_name(entry.first), entry.second);
  });
}

void add_owner(JsonWriter& json, const std::optional<Owner>& owner) {
  if (!owner) return json.key("owner").null();
  json.key("owner").object([&] {
    json.key("kind").value(owner->kind);
    json.key("name").value(owner->name);
    if (!owner->title.empty()) json.key("title").value(owner->title);
  });
}

void add_process(JsonWriter& json, const ProcessSample& process) {
  json.key("pid").value(process.pid);
  json.key("name").value(process.name);
  json.key("function").value(process.function);
  add_owner(json, process.owner);
  add_classes(json, process.busy);
  json.key("memory_bytes").value(process.memory_bytes);
  const Error* error = nullptr;
  for (const auto& [engine_class, share] : process.busy) {
    if (!share) error = &share.error();
  }
  if (error != nullptr) add_reason(json, *error);
}

// `add_rest(index)` writes what follows an engine's name and tile.
void add_engines(JsonWriter& json, const std::vector<EngineId>& engines, auto add_rest) {
  std::size_t index = 0;
  add_objects(json, "engines", engines, [&](JsonWriter& /*json*/, const EngineId& engine) {
    json.key("name").value(engine.name());
    json.key("tile").value(engine.tile);
    add_rest(index++);
  });
}

void add_busy(JsonWriter& json, const Share& busy) {
  add_share(json, "busy", busy);
  if (!busy) add_reason(json, busy.error());
}

void add_identity(JsonWriter& json, const FunctionSample& function) {
  const FunctionIdentity& identity = function.identity;
  json.key("function").value(identity.number);
  json.key("address");
  identity.address ? json.value(identity.address->str()) : json.null();
  add_owner(json, identity.owner);
}

void add_mark(JsonWriter& json, const std::optional<Mark>& mark,
              const std::vector<EngineId>& engines) {
  if (!mark) return json.key("mark").null();
  json.key("mark").object([&] {
    json.key("kind").value(mark_name(mark->kind));
    json.key("engine").value(engines[mark->engine].name());
    json.key("tile").value(engines[mark->engine].tile);
  });
}

void add_profile(JsonWriter& json, const Profile& profile) {
  add_result(json, "quantum_ms", profile.quantum_ms);
  add_result(json, "priority", profile.priority);
  add_result(json, "vram_quota_bytes", profile.vram_quota_bytes);
  if (const auto us = profile.preempt_timeout_us) json.key("preempt_timeout_us").value(*us);
  if (const auto keeps = profile.keeps_idle_turn) json.key("keeps_idle_turn").boolean(*keeps);
}

void add_function(JsonWriter& json, const FunctionSample& function,
                  const std::vector<EngineId>& engines) {
  add_identity(json, function);
  add_engines(json, engines, [&](std::size_t index) {
    add_busy(json, function.busy[index]);
    if (function.entitlement_use.empty()) return;
    const Share& use = function.entitlement_use[index];
    add_share(json, "entitlement_use", use);
    if (!use && function.busy[index]) add_reason(json, use.error(), "entitlement_use_");
    const auto wait = wait_on(function, index);
    json.key("wait_ms").value(wait ? std::optional{wait->ms} : std::nullopt);
    if (!wait && function.busy[index]) {
      json.key("wait_ms_reason").value("a function's quantum or load is unknown");
    }
  });
  add_mark(json, function.mark, engines);
  add_profile(json, function.profile);
}

// What a sample and the list have in common.
void add_card(JsonWriter& json, const DeviceSample& device) {
  json.key("address").value(device.identity.address.str());
  json.key("name").value(device.identity.name);
  json.key("driver").value(device.identity.driver);
  if (device.problem) add_reason(json, *device.problem);
  if (device.owners_problem) add_reason(json, *device.owners_problem, "owners_");
}

void add_device(JsonWriter& json, const DeviceSample& device) {
  const auto& engines = device.identity.engines;
  add_card(json, device);
  json.key("source");
  device.source.empty() ? json.null() : json.value(device.source);
  json.key("state").value(state_name(device.state));
  add_engines(json, engines, [&](std::size_t index) {
    json.key("class").value(class_name(engines[index].engine_class));
    add_busy(json, device.busy[index]);
  });
  json.key("functions").array(device.functions, [&](const FunctionSample& function) {
    json.object([&] { add_function(json, function, engines); });
  });
  add_list(json, "processes", device.processes, add_process);
  if (device.partial) {
    json.key("partial").object([&] {
      add_classes(json, device.partial->busy);
      add_reason(json, device.partial->cause);
    });
  }
  add_sensors(json, device.sensors);
  add_link(json, device);
}

void add_listed_device(JsonWriter& json, const DeviceSample& device) {
  add_card(json, device);
  add_objects(json, "functions", device.functions, [](JsonWriter& out, const auto& function) {
    add_identity(out, function);
    add_profile(out, function.profile);
  });
}

void add_host(JsonWriter& json, const Sample& sample,
              void (*add)(JsonWriter&, const DeviceSample&)) {
  json.key("backend").value(sample.backend);
  json.key("simulated").boolean(sample.simulated);
  add_objects(json, "devices", sample.devices, add);
}

std::string json_view(const Sample& sample, const PrintOptions& /*options*/) {
  JsonWriter json;
  json.object([&] {
    json.key("schema").value(schema_version);
    json.key("time").value(utc_time(sample.time));
    json.key("interval_s").value(std::chrono::duration<double>{sample.interval}.count());
    add_host(json, sample, add_device);
  });
  return std::move(json).line();
}

std::string json_list(const Sample& cards) {
  JsonWriter json;
  json.object([&] {
    json.key("schema").value(schema_version);
    add_host(json, cards, add_listed_device);
  });
  return std::move(json).line();
}

void add_class_usage(JsonWriter& json, const ClassUsage& use) {
  json.key("class").value(class_name(use.engine_class));
  json.key("engine_s").value(use.engine_s);
  json.key("mean").value(use.mean);
  json.key("peak").value(use.peak);
}

void add_row(JsonWriter& json, const UsageRow& row) {
  json.key("row").value(row_word(row.kind));
  if (row.kind == RowKind::owner) add_owner(json, row.owner);
  if (row.vf_hours) {
    json.key("vf_hours").value(row.vf_hours);
    json.key("quota_gib_hours").value(row.quota_gib_hours);
  }
  add_objects(json, "classes", row.classes, add_class_usage);
}

void add_card_usage(JsonWriter& json, const CardUsage& card) {
  const auto add_host_name = [&] {
    card.host.empty() ? json.key("host").null() : json.key("host").value(card.host);
  };
  add_host_name();
  json.key("address").value(card.identity.address.str());
  json.key("name").value(card.identity.name);
  json.key("measured_s").value(card.measured_s);
  json.key("unknown_s").value(card.unknown_s);
  if (card.reason) json.key("reason").value(card.reason->reason);
  add_objects(json, "rows", card.rows, [&](JsonWriter& /*json*/, const UsageRow& row) {
    add_host_name();
    add_row(json, row);
  });
}

std::string usage_json(const Usage& usage, const PrintOptions& /*options*/) {
  JsonWriter json;
  json.object([&] {
    json.key("schema").value(schema_version);
    json.key("start").value(utc_time(usage.start));
    json.key("end").value(utc_time(usage.end));
    if (!usage.period.empty()) json.key("period").value(usage.period);
    json.key("duration_s").value(usage.duration_s);
    json.key("by").value(usage.billed == Billed::clients ? "client" : "owner");
    json.key("backend").value(usage.backend);
    json.key("simulated").boolean(usage.simulated);
    add_objects(json, "devices", usage.cards, add_card_usage);
  });
  return std::move(json).line();
}

}  // namespace

constinit const Format json_format{.flag = "--json",
                                   .shows_sensors = true,
                                   .sample = json_view,
                                   .monitor_help = "Write one JSON object a line",
                                   .replay_help = "Write one JSON object a line",
                                   .list = json_list,
                                   .list_help = "Write one JSON object",
                                   .report = usage_json,
                                   .report_help = "Write one JSON object"};

}  // namespace zes::top
