#include "zes-top/output/metrics.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "support/text.hpp"
#include "zes-top/output/exposition.hpp"

namespace zes::top {
namespace {

constexpr Metric engine_busy{"zes_engine_busy_seconds_total",
                             "Time that the engine was busy, for all functions together."};
constexpr Metric function_busy{"zes_function_busy_seconds_total",
                               "Time that the engine worked for the function. 0 is the PF."};
constexpr Metric function_entitled{"zes_function_entitled_seconds_total",
                                   "Time on the engine that the function was entitled to."};
constexpr Metric function_wait{
    "zes_function_wait_seconds",
    "The longest that the function's work can wait for the engine. An estimate."};
constexpr Metric owner_busy{"zes_owner_busy_seconds_total",
                            "Time that the engines of the class worked for the owner, summed."};
constexpr Metric client_busy{
    "zes_client_busy_seconds_total",
    "Time that the engines of the class worked for the owner's processes, summed. A lower bound."};
constexpr Metric unexplained_busy{
    "zes_unexplained_busy_seconds_total",
    "Time that the engines of the class worked for no visible process, summed."};
constexpr Metric owner_info{"zes_owner_info", "The title of an owner that has one."};
constexpr Metric function_info{"zes_function_info", "An enabled function, and who holds it."};
constexpr Metric function_quantum{"zes_function_quantum_seconds",
                                  "Length of the function's turn on an engine. 0 is unlimited."};
constexpr Metric function_quota{"zes_function_vram_quota_bytes",
                                "Device memory that the function has been given."};
constexpr Metric function_priority{"zes_function_priority_info",
                                   "The function's scheduling priority."};
constexpr Metric device_info{"zes_device_info", "The device's name and kernel driver."};
constexpr Metric device_up{"zes_device_up", "Whether the device's engine counters can be read."};
constexpr Metric device_health{"zes_device_health", "The device's state, and the reason for it."};
constexpr Metric device_warning{"zes_device_warning",
                                "Why owners or entitlements are missing or out of date."};
constexpr Metric clock_actual{"zes_clock_hertz", "The actual clock."};
constexpr Metric clock_max{"zes_clock_max_hertz", "The highest clock of the hardware."};
constexpr Metric clock_throttled{"zes_clock_throttled", "A limit that holds the clock down now."};
constexpr Metric memory_size{"zes_memory_size_bytes", "Size of the memory."};
constexpr Metric memory_used{"zes_memory_used_bytes", "Memory in use."};
constexpr Metric energy{"zes_energy_joules_total", "Energy used."};
constexpr Metric power_limit{"zes_power_limit_watts", "A limit on the power that is in force."};
constexpr Metric link_generation{"zes_link_generation", "Generation that the PCIe link runs at."};
constexpr Metric link_width{"zes_link_lanes", "Lanes of the PCIe link in use."};
constexpr Metric link_max_generation{"zes_link_max_generation",
                                     "The highest that the card can do."};
constexpr Metric link_max_width{"zes_link_max_lanes", "The most that the card can use."};
constexpr Metric exporter_info{"zes_exporter_info", "The exporter's version and source of data."};
constexpr Metric last_sample{"zes_last_sample_timestamp_seconds",
                             "When the values on this page were read, in Unix time."};

double from_micro(std::uint64_t count) { return static_cast<double>(count) / 1e6; }

Labels tile_label(std::uint32_t tile) { return {{"tile", std::to_string(tile)}}; }

Labels function_label(std::size_t number) { return {{"function", std::to_string(number)}}; }

Labels class_label(EngineClass engine_class) {
  return {{"class", std::string{class_name(engine_class)}}};
}

Labels owner_labels(const Owner& owner) {
  return {{"owner_kind", owner.kind}, {"owner", owner.name}};
}

Labels reason_label(const Error& error) { return {{"reason", printable(describe(error))}}; }

const char* failed_state(Cause cause) {
  switch (cause) {
    case Cause::lost: return "lost";
    case Cause::permission: return "denied";
    case Cause::unsupported: return "unsupported";
    case Cause::exhausted: return "exhausted";
    default: return "unavailable";
  }
}

Labels health_labels(const DeviceSample& sample, const DeviceTotals& totals) {
  const auto state = [](const char* name, const Error& error) {
    return Labels{{"state", name}} + reason_label(error);
  };
  if (!totals.busy_us) {
    return state(failed_state(totals.busy_us.error().cause), totals.busy_us.error());
  }
  if (!totals.function_busy_us) return state("degraded", totals.function_busy_us.error());
  if (sample.problem) return state("degraded", *sample.problem);
  if (sample.state == DeviceState::unobserved) {
    return state("unobserved",
                 {Cause::failed, "the idle device is left alone, so that it can suspend"});
  }
  return state("ok", {});
}

void add_warning(Families& out, const Labels& device, const char* topic, const Error& error) {
  out.add(device_warning, device + Labels{{"topic", topic}} + reason_label(error), 1);
}

void add_health(Families& out, const Labels& device, const DeviceSample& sample,
                const DeviceTotals& totals) {
  out.add(device_info,
          device + Labels{{"name", sample.identity.name}, {"driver", sample.identity.driver}}, 1);
  out.add(device_up, device, totals.busy_us ? 1 : 0);
  out.add(device_health, device + health_labels(sample, totals), 1);
  if (sample.owners_problem) add_warning(out, device, "owners", *sample.owners_problem);
  if (totals.function_busy_us && !totals.entitled_us) {
    add_warning(out, device, "entitlement", totals.entitled_us.error());
  }
  for (const auto& function : sample.functions) {
    for (const auto engine : function.stuck_engines) {
      add_warning(out, device, "stuck", function.busy[engine].error());
    }
  }
}

void add_engine_times(Families& out, const Labels& device, const DeviceSample& sample,
                      const DeviceTotals& totals) {
  const auto& engines = sample.identity.engines;
  std::vector<Labels> function_labels;
  while (function_labels.size() < sample.functions.size())
    function_labels.push_back(function_label(function_labels.size()));
  for (std::size_t index = 0; index < engines.size(); ++index) {
    const auto& id = engines[index];
    const auto engine =
        device + tile_label(id.tile) + Labels{{"engine", id.name()}} + class_label(id.engine_class);
    const auto add_row = [&](const Metric& metric, const Result<FunctionTimes>& table) {
      if (!table || table->empty()) return;
      for (std::size_t function = 0; function < (*table)[index].size(); ++function) {
        // A sum that stood still would read as idle.
        if (std::ranges::count(sample.functions[function].stuck_engines, index) != 0) continue;
        out.add(metric, engine, function_labels[function], from_micro((*table)[index][function]));
      }
    };
    if (totals.busy_us) out.add(engine_busy, engine, from_micro((*totals.busy_us)[index]));
    add_row(function_busy, totals.function_busy_us);
    add_row(function_entitled, totals.entitled_us);
    for (const auto& function : sample.functions) {
      if (const auto wait = wait_on(function, index)) {
        out.add(function_wait, engine, function_labels[function.identity.number], wait->ms / 1e3);
      }
    }
  }
}

void add_bills(Families& out, const Labels& device, const DeviceTotals& totals) {
  const auto add_times = [&](const Metric& metric, const ClassTimes& times, const Labels& owner) {
    for (const auto& [engine_class, time_us] : times) {
      out.add(metric, device + class_label(engine_class), owner, from_micro(time_us));
    }
  };
  for (const auto& [owner, times] : totals.owner_busy_us)
    add_times(owner_busy, times, owner_labels(owner));
  if (!totals.client_busy_us) return;
  for (const auto& [owner, times] : *totals.client_busy_us)
    add_times(client_busy, times, owner_labels(owner));
  add_times(unexplained_busy, totals.unexplained_us, {});
}

// Apart from the counters, so that a new title starts no new series of theirs.
void add_titles(Families& out, const Sample& sample) {
  std::set<Owner> owners;
  const auto note = [&](const std::optional<Owner>& owner) {
    if (owner && !owner->title.empty()) owners.insert(*owner);
  };
  for (const auto& device : sample.devices) {
    for (const auto& function : device.functions) note(function.identity.owner);
    if (!device.processes) continue;
    for (const auto& process : *device.processes) note(process.owner);
  }
  for (const auto& owner : owners)
    out.add(owner_info, owner_labels(owner) + Labels{{"title", owner.title}}, 1);
}

void add_function(Families& out, const Labels& device, const FunctionSample& sample) {
  const auto& [number, address, owner] = sample.identity;
  const auto function = device + function_label(number);
  out.add(function_info,
          function + Labels{{"address", address ? address->str() : ""}} +
              owner_labels(owner.value_or(Owner{})),
          1);
  const auto& [quantum_ms, priority, quota_bytes, timeout_us, keeps_idle_turn] = sample.profile;
  if (quantum_ms) out.add(function_quantum, function, static_cast<double>(*quantum_ms) / 1e3);
  if (priority) out.add(function_priority, function + Labels{{"priority", *priority}}, 1);
  if (quota_bytes) out.add(function_quota, function, *quota_bytes);
}

// Sensors that share their labels make one series.
class Merged {
 public:
  void highest(const Metric& metric, const Labels& labels, double value) {
    auto& kept = values_[metric][labels];
    kept = std::max(kept.value_or(value), value);
  }

  // One unknown part makes the sum unknown.
  void sum(const Metric& metric, const Labels& labels, const Result<std::uint64_t>& part) {
    auto& kept = values_[metric].try_emplace(labels, 0.0).first->second;
    kept = kept && part ? std::optional{*kept + static_cast<double>(*part)} : std::nullopt;
  }

  void add_to(Families& out, const Labels& device) const {
    for (const auto& [metric, series] : values_) {
      for (const auto& [labels, value] : series) {
        if (value) out.add(metric, device + labels, *value);
      }
    }
  }

 private:
  // The page lists these metrics by falling name.
  std::map<Metric, std::map<Labels, std::optional<double>>, std::greater<>> values_;
};

void merge_clocks(Merged& merged, const SensorSamples& sensors) {
  for (const auto& clock : sensors.clocks.value_or(std::vector<SensorState<ClockKind>>{})) {
    const auto& [media, min_mhz, max_mhz] = clock.facts;
    const auto labels =
        tile_label(clock.tile.value_or(0)) + Labels{{"domain", media ? "media" : "gpu"}};
    if (const auto mhz = actual_mhz(clock)) merged.highest(clock_actual, labels, *mhz * 1e6);
    if (max_mhz) merged.highest(clock_max, labels, *max_mhz * 1e6);
    for (const auto limit : throttle_names(clock)) {
      merged.highest(clock_throttled, labels + Labels{{"reason", std::string{limit}}}, 1);
    }
  }
}

void merge_power_limits(Merged& merged, const SensorSamples& sensors) {
  for (const auto& power : sensors.powers.value_or(std::vector<PowerSample>{})) {
    const auto meter =
        tile_label(power.tile) + Labels{{"domain", std::string{scope_name(power.scope)}}};
    for (const auto& [level, milliwatts] : {std::pair{"sustained", power.limits.sustained_mw},
                                            {"burst", power.limits.burst_mw},
                                            {"peak", power.limits.peak_mw}}) {
      if (milliwatts > 0U)
        merged.highest(power_limit, meter + Labels{{"level", level}}, *milliwatts / 1e3);
    }
  }
}

void add_sensors(Families& out, const Labels& device, const SensorSamples& sensors,
                 const DeviceTotals& totals) {
  Merged merged;
  merge_clocks(merged, sensors);
  for (const auto& [tile, facts, used_bytes] :
       sensors.memories.value_or(std::vector<SensorState<MemoryKind>>{})) {
    const auto labels =
        tile_label(tile.value_or(0)) + Labels{{"location", facts.on_device ? "device" : "system"}};
    // Sysman gives 0 for a size that is unknown.
    if (facts.size_bytes != 0) merged.sum(memory_size, labels, facts.size_bytes);
    merged.sum(memory_used, labels, used_bytes);
  }
  for (const auto& kind : plain_kinds) {
    if (!sensors[kind]) continue;
    const Metric metric{kind.metric.name, kind.metric.help};
    const std::string index_label{kind.metric.index_label};
    for (std::size_t index = 0; const auto& [tile, site, value] : *sensors[kind]) {
      const auto labels = index_label.empty() ? Labels{{"site", std::string{site_name(site)}}}
                                              : Labels{{index_label, std::to_string(index++)}};
      if (value) merged.highest(metric, labels, *value);
    }
  }
  merge_power_limits(merged, sensors);
  merged.add_to(out, device);
  for (const auto& [meter, used_uj] : totals.energy_uj) {
    out.add(energy,
            device + tile_label(meter.first) +
                Labels{{"domain", std::string{scope_name(meter.second)}}},
            from_micro(used_uj));
  }
}

void add_link(Families& out, const Labels& device, const DeviceSample& sample) {
  const auto now = current_link(sample.sensors).value_or(PciLink{});
  const auto most = sample.identity.fastest_link;
  for (const auto& [metric, value] : {std::pair{link_generation, now.generation},
                                      {link_width, now.width},
                                      {link_max_generation, most.generation},
                                      {link_max_width, most.width}}) {
    if (value != 0) out.add(metric, device, value);
  }
}

}  // namespace

std::string metrics_page(const Sample& sample, std::span<const DeviceTotals> device_totals) {
  Families out;
  out.add(exporter_info,
          {{"version", ZES_TOP_VERSION},
           {"backend", sample.backend},
           {"simulated", sample.simulated ? "true" : "false"}},
          1);
  out.add(last_sample, {}, std::chrono::duration<double>{sample.time.time_since_epoch()}.count());

  const Labels no_device{{"device", ""}};
  if (sample.absence) {
    out.add(device_health, no_device + Labels{{"state", "absent"}} + reason_label(*sample.absence),
            1);
  }
  if (sample.map_problem) add_warning(out, no_device, "owner-map", *sample.map_problem);
  if (sample.history_problem) add_warning(out, no_device, "history", *sample.history_problem);

  for (std::size_t index = 0; index < sample.devices.size(); ++index) {
    const auto& card = sample.devices[index];
    const auto& totals = device_totals[index];
    const Labels device{{"device", card.identity.address.str()}};
    add_health(out, device, card, totals);
    add_engine_times(out, device, card, totals);
    add_bills(out, device, totals);
    for (const auto& function : card.functions) add_function(out, device, function);
    add_sensors(out, device, card.sensors, totals);
    add_link(out, device, card);
  }
  add_titles(out, sample);
  return out.text();
}

}  // namespace zes::top
