#include "zes-top/source/device_reader.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"

namespace zes::top {
namespace {

bool is_physical(zes_engine_group_t type) {
  return type == ZES_ENGINE_GROUP_RENDER_SINGLE || type == ZES_ENGINE_GROUP_COPY_SINGLE ||
         type == ZES_ENGINE_GROUP_MEDIA_CODEC_SINGLE ||
         type == ZES_ENGINE_GROUP_MEDIA_ENHANCEMENT_SINGLE ||
         type == ZES_ENGINE_GROUP_COMPUTE_SINGLE;
}

}  // namespace

bool was_stuck(const DeviceReading& before, const DeviceReading& after, std::size_t engine,
               std::size_t function) {
  if (!before.by_function || !after.by_function) return false;
  const auto &from = (*before.by_function)[engine], &to = (*after.by_function)[engine];
  return function < std::min(from.size(), to.size()) &&
         from[function].timestamp == to[function].timestamp &&
         (*before.totals)[engine].timestamp < (*after.totals)[engine].timestamp;
}

DeviceReader::DeviceReader(const Sysman& sysman, zes_device_handle_t handle,
                           const zes_pci_address_t& address, Extras extras)
    : link_{sysman, handle, address},
      extras_{extras},
      identity_{.address = to_pci_address(address)} {}

DeviceSample DeviceReader::list() {
  identify();
  DeviceSample card{.identity = identity_};
  auto listed = functions();
  if (!listed) {
    card.problem = listed.error();
    listed = std::vector<FunctionIdentity>{{.address = identity_.address}};
  }
  card.owners_problem = functions_.add_owners(link_, *listed);
  for (auto& function : *listed) card.functions.push_back({.identity = std::move(function)});
  return card;
}

DeviceReading DeviceReader::read() {
  if (identity_.name.empty()) identify();
  auto reading = read_once();
  for (int retries = 2; retries > 0 && !is_of_one_moment(reading); --retries) reading = read_once();
  // Right after the activity, the driver need not read that again (N7).
  if (reading.by_function && entitled_functions_ == reading.functions.size() &&
      reading.discontinuities_after == entitled_discontinuities_) {
    reading.entitlements = read_entitlements(reading.functions.size());
  }
  if (extras_.sensors) reading.sensors = sensors_.read(link_);
  reading.simulated = link_.sysman().is_simulated();
  reading.processes =
      extras_.processes ? read_processes() : fail(Cause::unavailable, "not asked for");
  if (reading.totals) {
    reading.source = source(ZES_SHIM_TOPIC_ENGINE_ACTIVITY);
  } else if (reading.processes) {
    reading.source = source(ZES_SHIM_TOPIC_PROCESSES);
  }
  // Owners can take long to find, so they come after what is timed.
  reading.owners_problem = functions_.add_owners(link_, reading.functions);
  if (extras_.profiles) reading.profiles = functions_.profiles(link_);
  return reading;
}

void DeviceReader::open_entitlements(DeviceReading& reading, const std::optional<Error>& shortage) {
  const std::size_t count = reading.functions.size();
  if (!extras_.entitlement || count == 1 || reading.entitlements) return;
  entitled_functions_ = 0;
  entitled_discontinuities_ = reading.discontinuities_after;
  reading.entitlements = reading.by_function.and_then(
      [&](const auto& /*rows*/) { return shortage ? fail(*shortage) : read_entitlements(count); });
}

// Whether all counters are of one of the library's readings (N7), with no discontinuity around it,
// which would spoil the next interval as well as this one.
bool DeviceReader::is_of_one_moment(const DeviceReading& reading) const {
  if (reading.discontinuities_before != reading.discontinuities_after) return false;
  if (!reading.by_function || reading.totals->empty() || reading.by_function->back().empty())
    return true;
  const auto first_us = reading.totals->front().timestamp;
  if (reading.by_function->back().front().timestamp == first_us) return true;
  // That of a function falls behind when its counter is stuck.
  zes_engine_stats_t now{};
  link_.api().Engine.pfnGetActivity(engines_.front(), &now);
  return now.timestamp == first_us;
}

DeviceReading DeviceReader::read_once() {
  const Result<> engines = engines_.empty() ? list_engines() : Result<>{};
  DeviceReading reading{.identity = identity_,
                        .functions = {{.address = identity_.address}},
                        .discontinuities_before = shim_device().discontinuities,
                        .handle = handle(),
                        .card = card_};
  if (auto listed = functions()) {
    reading.functions = std::move(*listed);
  } else {
    reading.problem = listed.error();
  }
  if (!engines) reading.problem = engines.error();

  reading.totals = engines.and_then([&] { return read_totals(); });
  reading.by_function = reading.totals.and_then(
      [&](const auto& /*totals*/) { return read_functions(reading.functions.size()); });
  const auto device = shim_device();
  reading.discontinuities_after = device.discontinuities;
  reading.unobserved_us = device.unobserved_us;
  if (device.state <= ZES_SHIM_STATE_LOST) reading.state = static_cast<DeviceState>(device.state);
  return reading;
}

void DeviceReader::identify() {
  identity_.driver = printable(shim_device().driver);
  zes_device_properties_t properties{.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  if (link_.api().Device.pfnGetProperties(handle(), &properties) == ZE_RESULT_SUCCESS) {
    identity_.name = printable(properties.core.name);
  }
  zes_pci_properties_t pci{.stype = ZES_STRUCTURE_TYPE_PCI_PROPERTIES};
  link_.api().Device.pfnPciGetProperties(handle(), &pci);
  const auto& core = properties.core;
  card_ = {.address = identity_.address,
           .vendor_id = static_cast<std::uint16_t>(core.vendorId),
           .device_id = static_cast<std::uint16_t>(core.deviceId),
           // Sysman tells it only as part of the UUID.
           .revision = static_cast<std::uint16_t>(core.uuid.id[4] + core.uuid.id[5] * 256),
           .driver = identity_.driver,
           .name = identity_.name,
           .integrated = (core.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) != 0,
           .tiles = std::max(1U, properties.numSubdevices),
           .link = {static_cast<std::uint32_t>(std::max(0, pci.maxSpeed.gen)),
                    static_cast<std::uint32_t>(std::max(0, pci.maxSpeed.width))}};
}

Result<> DeviceReader::list_engines() {
  std::vector<zes_engine_handle_t> handles;
  auto result = enumerate(handles, [&](std::uint32_t* count, zes_engine_handle_t* out) {
    return link_.api().Device.pfnEnumEngineGroups(handle(), count, out);
  });
  if (result == ZE_RESULT_SUCCESS && handles.empty()) result = ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  if (result != ZE_RESULT_SUCCESS) return link_.failure(result, ZES_SHIM_TOPIC_ENGINE_ACTIVITY);

  std::vector<zes_engine_handle_t> physical;
  std::vector<EngineId> ids;
  for (auto* group : handles) {
    zes_engine_properties_t properties{.stype = ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES};
    result = link_.api().Engine.pfnGetProperties(group, &properties);
    if (result != ZE_RESULT_SUCCESS) return link_.failure(result, ZES_SHIM_TOPIC_ENGINE_ACTIVITY);
    if (!is_physical(properties.type)) continue;

    zes_shim_engine_t engine{.size = sizeof engine};
    result =
        link_.sysman().get_engine(link_.address(), static_cast<std::uint32_t>(ids.size()), &engine);
    if (result != ZE_RESULT_SUCCESS) return link_.failure(result, ZES_SHIM_TOPIC_ENGINE_ACTIVITY);
    auto id = EngineId::parse(engine.name);
    if (!id) return fail(Cause::unsupported, "unknown engine " + printable(engine.name));
    id->tile = engine.tile;
    ids.push_back(*id);
    physical.push_back(group);
  }
  engines_ = std::move(physical);
  identity_.engines = std::move(ids);
  return {};
}

Result<std::vector<zes_engine_stats_t>> DeviceReader::read_totals() {
  std::vector<zes_engine_stats_t> totals;
  for (auto* engine : engines_) {
    const auto result = link_.api().Engine.pfnGetActivity(engine, &totals.emplace_back());
    if (result != ZE_RESULT_SUCCESS) return link_.failure(result, ZES_SHIM_TOPIC_ENGINE_ACTIVITY);
  }
  return totals;
}

Result<std::vector<std::vector<zes_engine_stats_t>>> DeviceReader::read_functions(
    std::size_t count) {
  std::vector<std::vector<zes_engine_stats_t>> rows;
  for (auto* engine : engines_) {
    auto& row = rows.emplace_back(count);
    auto filled = static_cast<std::uint32_t>(count);
    const auto result = link_.api().Engine.pfnGetActivityExt(engine, &filled, row.data());
    if (result != ZE_RESULT_SUCCESS) return link_.failure(result, ZES_SHIM_TOPIC_VF_ACTIVITY);
    row.resize(filled);
  }
  return rows;
}

// An attempt that fails may have opened hundreds of counters, so the next one waits.
Result<EntitlementTable> DeviceReader::read_entitlements(std::size_t count) {
  const auto now = std::chrono::steady_clock::now();
  if (entitlement_error_ && now < entitlement_retry_) return fail(*entitlement_error_);

  entitled_functions_ = 0;
  EntitlementTable table(engines_.size());
  for (std::uint32_t engine = 0; engine < table.size(); ++engine) {
    table[engine].assign(count, {.size = sizeof(zes_shim_entitlement_t)});
    for (std::uint32_t function = 0; function < count; ++function) {
      const auto result = link_.sysman().get_entitlement(link_.address(), function, engine,
                                                         &table[engine][function]);
      if (result == ZE_RESULT_SUCCESS) continue;
      entitlement_error_ = link_.sysman().why(result, ZES_SHIM_TOPIC_ENTITLEMENT, link_.address());
      entitlement_retry_ = now + refresh_period;
      return fail(*entitlement_error_);
    }
  }
  entitled_functions_ = count;
  return table;
}

// Asking for the count first would have the driver read every client twice.
Result<std::vector<zes_shim_process_t>> DeviceReader::read_processes() {
  for (;; process_room_ *= 2) {
    std::vector<zes_shim_process_t> processes(process_room_, {.size = sizeof(zes_shim_process_t)});
    auto count = process_room_;
    const auto result = link_.sysman().get_processes(link_.address(), &count, processes.data());
    if (result != ZE_RESULT_SUCCESS) return link_.failure(result, ZES_SHIM_TOPIC_PROCESSES);
    if (count < process_room_) {
      processes.resize(count);
      return processes;
    }
  }
}

const std::string& DeviceReader::source(zes_shim_topic_t topic) {
  auto& known = sources_[topic];
  zes_shim_status_t status{.size = sizeof status};
  if (known.empty() &&
      link_.sysman().explain(link_.address(), topic, 0, &status) == ZE_RESULT_SUCCESS) {
    known = printable(status.source);
  }
  return known;
}

zes_shim_device_t DeviceReader::shim_device() const {
  zes_shim_device_t device{.size = sizeof device};
  link_.sysman().get_device(link_.address(),
                            &device);  // answers for every device that was ever listed
  return device;
}

}  // namespace zes::top
