#include "zes-top/device_reader.hpp"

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

PciAddress to_pci_address(const zes_pci_address_t& address) {
  return {address.domain, address.bus, address.device, address.function};
}

DeviceReader::DeviceReader(const Sysman& sysman, zes_device_handle_t handle,
                           const zes_pci_address_t& address)
    : sysman_{sysman},
      handle_{handle},
      address_{address},
      identity_{.address = to_pci_address(address)} {}

Result<std::vector<FunctionIdentity>> DeviceReader::functions() const {
  std::vector<zes_vf_handle_t> vfs;
  const auto result = enumerate(vfs, [&](std::uint32_t* count, zes_vf_handle_t* out) {
    return sysman_.api.DeviceExp.pfnEnumEnabledVFExp(handle_, count, out);
  });
  if (result != ZE_RESULT_SUCCESS) return failure(result, ZES_SHIM_TOPIC_VF_ACTIVITY);

  std::vector<FunctionIdentity> found{{.address = identity_.address}};
  for (auto* vf : vfs) {
    FunctionIdentity function{.number = static_cast<std::uint32_t>(found.size())};
    zes_vf_exp2_capabilities_t capabilities{.stype = ZES_STRUCTURE_TYPE_VF_EXP2_CAPABILITIES};
    if (sysman_.api.VFManagementExp.pfnGetVFCapabilitiesExp2(vf, &capabilities) ==
        ZE_RESULT_SUCCESS) {
      function.address = to_pci_address(capabilities.address);
    }
    found.push_back(std::move(function));
  }
  return found;
}

DeviceReading DeviceReader::read() {
  if (identity_.name.empty()) identify();
  auto reading = read_once();
  // A discontinuity in mid-reading would spoil the next interval as well as this one.
  if (reading.discontinuities_before != reading.discontinuities_after) reading = read_once();
  reading.processes = read_processes();
  if (reading.totals) {
    reading.source = source(ZES_SHIM_TOPIC_ENGINE_ACTIVITY);
  } else if (reading.processes) {
    reading.source = source(ZES_SHIM_TOPIC_PROCESSES);
  }
  // Owners can take long to find, so they come after what is timed.
  for (auto& function : reading.functions) function.owner = owner(function.number);
  return reading;
}

DeviceReading DeviceReader::read_once() {
  const Result<> engines = engines_.empty() ? list_engines() : Result<>{};
  DeviceReading reading{.identity = identity_,
                        .functions = {{.address = identity_.address}},
                        .discontinuities_before = shim_device().discontinuities};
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
  if (sysman_.api.Device.pfnGetProperties(handle_, &properties) == ZE_RESULT_SUCCESS) {
    identity_.name = printable(properties.core.name);
  }
}

Result<> DeviceReader::list_engines() {
  std::vector<zes_engine_handle_t> handles;
  auto result = enumerate(handles, [&](std::uint32_t* count, zes_engine_handle_t* out) {
    return sysman_.api.Device.pfnEnumEngineGroups(handle_, count, out);
  });
  if (result == ZE_RESULT_SUCCESS && handles.empty()) result = ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  if (result != ZE_RESULT_SUCCESS) return failure(result, ZES_SHIM_TOPIC_ENGINE_ACTIVITY);

  std::vector<zes_engine_handle_t> physical;
  std::vector<EngineId> ids;
  for (auto* handle : handles) {
    zes_engine_properties_t properties{.stype = ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES};
    result = sysman_.api.Engine.pfnGetProperties(handle, &properties);
    if (result != ZE_RESULT_SUCCESS) return failure(result, ZES_SHIM_TOPIC_ENGINE_ACTIVITY);
    if (!is_physical(properties.type)) continue;

    zes_shim_engine_t engine{.size = sizeof engine};
    result = sysman_.get_engine(&address_, static_cast<std::uint32_t>(ids.size()), &engine);
    if (result != ZE_RESULT_SUCCESS) return failure(result, ZES_SHIM_TOPIC_ENGINE_ACTIVITY);
    auto id = EngineId::parse(engine.name);
    if (!id) return fail(Cause::unsupported, "unknown engine " + printable(engine.name));
    id->tile = engine.tile;
    ids.push_back(*id);
    physical.push_back(handle);
  }
  engines_ = std::move(physical);
  identity_.engines = std::move(ids);
  return {};
}

Result<std::vector<zes_engine_stats_t>> DeviceReader::read_totals() const {
  std::vector<zes_engine_stats_t> totals;
  for (auto* engine : engines_) {
    const auto result = sysman_.api.Engine.pfnGetActivity(engine, &totals.emplace_back());
    if (result != ZE_RESULT_SUCCESS) return failure(result, ZES_SHIM_TOPIC_ENGINE_ACTIVITY);
  }
  return totals;
}

Result<std::vector<std::vector<zes_engine_stats_t>>> DeviceReader::read_functions(
    std::size_t count) const {
  std::vector<std::vector<zes_engine_stats_t>> rows;
  for (auto* engine : engines_) {
    auto& row = rows.emplace_back(count);
    auto filled = static_cast<std::uint32_t>(count);
    const auto result = sysman_.api.Engine.pfnGetActivityExt(engine, &filled, row.data());
    if (result != ZE_RESULT_SUCCESS) return failure(result, ZES_SHIM_TOPIC_VF_ACTIVITY);
    row.resize(filled);
  }
  return rows;
}

// Asking for the count first would have the driver read every client twice.
Result<std::vector<zes_shim_process_t>> DeviceReader::read_processes() {
  for (;; process_room_ *= 2) {
    std::vector<zes_shim_process_t> processes(process_room_, {.size = sizeof(zes_shim_process_t)});
    auto count = process_room_;
    const auto result = sysman_.get_processes(&address_, &count, processes.data());
    if (result != ZE_RESULT_SUCCESS) return failure(result, ZES_SHIM_TOPIC_PROCESSES);
    if (count < process_room_) {
      processes.resize(count);
      return processes;
    }
  }
}

const std::string& DeviceReader::source(zes_shim_topic_t topic) {
  auto& known = sources_[topic];
  zes_shim_status_t status{.size = sizeof status};
  if (known.empty() && sysman_.explain(&address_, topic, 0, &status) == ZE_RESULT_SUCCESS) {
    known = printable(status.source);
  }
  return known;
}

std::optional<FunctionOwner> DeviceReader::owner(std::uint32_t function) const {
  zes_shim_owner_t found{.size = sizeof found};
  if (sysman_.get_owner(&address_, function, &found) != ZE_RESULT_SUCCESS ||
      found.kind[0] == '\0') {
    return std::nullopt;
  }
  return FunctionOwner{printable(found.kind), printable(found.name)};
}

zes_shim_device_t DeviceReader::shim_device() const {
  zes_shim_device_t device{.size = sizeof device};
  sysman_.get_device(&address_, &device);  // answers for every device that was ever listed
  return device;
}

tl::unexpected<Error> DeviceReader::failure(ze_result_t result, zes_shim_topic_t topic) const {
  return fail(sysman_.why(result, topic, &address_));
}

}  // namespace zes::top
