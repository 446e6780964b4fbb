#include <algorithm>

#include "device/identity.hpp"
#include "device/pci_names.hpp"
#include "icd/abi.hpp"
#include "icd/chain.hpp"
#include "icd/entry.hpp"
#include "icd/stubs.hpp"
#include "icd/tables.hpp"

namespace zes::icd {
namespace {

Result<> get_devices(Driver& driver, uint32_t& count, zes_device_handle_t* handles) {
  return driver.devices().and_then([&](const std::vector<Device*>& devices) {
    return count_or_fill(count, handles, devices.size(), [&](auto& handle, uint32_t index) {
      set_handle(handle, *devices[index]);
    });
  });
}

// The figures that only a compute driver knows stay 0.
void fill_core_properties(Device& device, ze_device_properties_t& core) {
  const auto& card = device.info();
  constexpr auto header_size = offsetof(ze_device_properties_t, type);
  std::fill_n(reinterpret_cast<char*>(&core) + header_size, sizeof core - header_size, 0);
  core.type = ZE_DEVICE_TYPE_GPU;
  core.vendorId = card.vendor_id;
  core.deviceId = card.device_id;
  core.flags = card.integrated ? ZE_DEVICE_PROPERTY_FLAG_INTEGRATED : 0;
  std::ranges::copy(uuid_of(card), core.uuid.id);
  copy_text(core.name, device.name());
}

Result<> get_device_properties(Device& device, zes_device_properties_t& properties) {
  auto link = find_in_chain<zes_device_ext_properties_t>(
      properties, ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES, ZES_STRUCTURE_TYPE_DEVICE_EXT_PROPERTIES);
  if (!link) return fail(std::move(link.error()));

  const auto& card = device.info();
  constexpr std::string_view unknown = "unknown";  // the specification's word
  const auto vendor = card.vendor_id == intel_vendor_id ? "Intel(R) Corporation" : unknown;
  fill_core_properties(device, properties.core);
  properties.numSubdevices = subdevice_count(card);
  copy_text(properties.serialNumber, unknown);
  copy_text(properties.boardNumber, unknown);
  copy_text(properties.brandName, vendor);
  copy_text(properties.modelName, device.name());
  copy_text(properties.vendorName, vendor);
  copy_text(properties.driverVersion, "zes-shim " ZES_SHIM_VERSION);

  if (auto* extension = *link) {
    std::ranges::copy(uuid_of(card), extension->uuid.id);
    extension->type = ZES_DEVICE_TYPE_GPU;
    extension->flags = card.integrated ? ZES_DEVICE_PROPERTY_FLAG_INTEGRATED : 0;
  }
  return {};
}

Result<> get_subdevices(Device& device, uint32_t& count, zes_subdevice_exp_properties_t* out) {
  return count_or_fill(count, out, subdevice_count(device.info()),
                       [&](auto& subdevice, uint32_t tile) {
                         subdevice.subdeviceId = tile;
                         std::ranges::copy(uuid_of(device.info(), tile), subdevice.uuid.id);
                       });
}

Result<> get_device_state(Device& device, zes_device_state_t& state) {
  return device.sensors().read(health_kind).map([&](const Health& health) {
    state.reset = health.wedged ? ZES_RESET_REASON_FLAG_WEDGED : 0;
    state.repaired = ZES_REPAIR_STATUS_UNSUPPORTED;
  });
}

zes_pci_speed_t pci_speed(PciLink link) {
  const auto or_unknown = [](uint32_t value) {
    return value == 0 ? -1 : static_cast<int32_t>(value);
  };
  return {or_unknown(link.generation), or_unknown(link.width), bytes_per_second(link).value_or(-1)};
}

Result<> get_pci_state(Device& device, zes_pci_state_t& state) {
  return device.sensors().read(link_kind).map([&](PciLink link) {
    state.status = ZES_PCI_LINK_STATUS_UNKNOWN;  // the speed says nothing of the link's errors
    state.qualityIssues = state.stabilityIssues = 0;
    state.speed = pci_speed(link);
  });
}

zes_pci_bar_type_t bar_type(uint32_t index) {
  if (index == rom_bar) return ZES_PCI_BAR_TYPE_ROM;
  return index == memory_bar ? ZES_PCI_BAR_TYPE_MEM : ZES_PCI_BAR_TYPE_MMIO;
}

Result<> get_bars(Device& device, uint32_t& count, zes_pci_bar_properties_t* out) {
  auto bars = device.sensors().list(bar_kind);
  if (!bars) return fail(std::move(bars.error()));
  Result<> outcome;
  count_or_fill(count, out, bars->size(), [&](auto& bar, uint32_t index) {
    outcome = outcome.and_then([&] { return (*bars)[index].read(); }).map([&](BarWindow window) {
      bar.index = (*bars)[index].facts().index;
      bar.type = bar_type(bar.index);
      bar.base = window.base;
      bar.size = window.size_bytes;
    });
  });
  return outcome;
}

Result<> get_pci_properties(Device& device, zes_pci_properties_t& properties) {
  properties.address = to_api(device.info().address);
  properties.maxSpeed = pci_speed(device.info().link);
  properties.haveBandwidthCounters = false;
  properties.havePacketCounters = false;
  properties.haveReplayCounters = false;
  return {};
}

Result<> enum_engines(Device& device, uint32_t& count, zes_engine_handle_t* handles) {
  auto engines = device.engines();
  if (!engines) return none_if_unsupported(std::move(engines.error()), count);
  const auto all = (*engines)->all();
  return count_or_fill(count, handles, all.size(),
                       [&](auto& handle, uint32_t index) { set_handle(handle, all[index]); });
}

Result<> enum_enabled_vfs(Device& device, uint32_t& count, zes_vf_handle_t* handles) {
  return device.binding().enabled_vfs().and_then([&](uint32_t vfs) {
    return count_or_fill(count, handles, vfs, [&](auto& handle, uint32_t index) {
      set_handle(handle, device.vf(index + 1));
    });
  });
}

zes_engine_type_flags_t engines_used_by(const Process& process) {
  zes_engine_type_flags_t used = 0;
  for (std::size_t index = 0; index < engine_classes.size(); ++index) {
    if (process.has_used[index]) used |= type_flags(engine_classes[index]);
  }
  return used;
}

// Unlike every other list, this one reports an array that is too short.
Result<> get_processes(Device& device, uint32_t& count, zes_process_state_t* out) {
  return device.processes().read().and_then([&](const ProcessList& list) -> Result<> {
    const auto& all = list.processes;
    count_or_fill(count, out, all.size(), [&](auto& state, uint32_t index) {
      state.processId = all[index].pid;
      state.memSize = all[index].memory_bytes.value_or(0);
      state.sharedSize = all[index].shared_bytes.value_or(0);
      state.engines = engines_used_by(all[index]);
    });
    if (count < all.size()) return fail(Cause::no_room, "there are more processes than fit");
    return {};
  });
}

}  // namespace

void fill_table(zes_device_dditable_t& table, Version version) {
  table.pfnGetProperties = Entry<get_device_properties>::call;
  table.pfnPciGetProperties = Entry<get_pci_properties>::call;
  table.pfnGetState = Entry<get_device_state>::call;
  table.pfnPciGetState = Entry<get_pci_state>::call;
  table.pfnPciGetBars = Entry<get_bars>::call;
  table.pfnEnumEngineGroups = Entry<enum_engines>::call;
  table.pfnProcessesGetState = Entry<get_processes>::call;
  fill_sensor_lists(table);
  enumerates_none(table.pfnEnumDiagnosticTestSuites, table.pfnEnumFabricPorts,
                  table.pfnEnumFirmwares, table.pfnEnumLeds, table.pfnEnumPerformanceFactorDomains,
                  table.pfnEnumPsus, table.pfnEnumRasErrorSets, table.pfnEnumStandbyDomains);
  unsupported(table.pfnReset, table.pfnPciGetStats, table.pfnEventRegister);
  if (version < ZE_API_VERSION_1_4) return;
  fill_card_power(table);
  unsupported(table.pfnEccAvailable, table.pfnEccConfigurable, table.pfnGetEccState,
              table.pfnSetEccState);
  if (version < ZE_API_VERSION_1_5) return;
  table.pfnGet = Entry<get_devices>::call;
  enumerates_none(table.pfnEnumOverclockDomains);
  unsupported(table.pfnSetOverclockWaiver, table.pfnGetOverclockDomains,
              table.pfnGetOverclockControls, table.pfnResetOverclockSettings,
              table.pfnReadOverclockState);
  if (version < ZE_API_VERSION_1_7) return;
  unsupported(table.pfnResetExt);
}

void fill_table(zes_device_exp_dditable_t& table, Version version) {
  if (version < ZE_API_VERSION_1_9) return;
  table.pfnGetSubDevicePropertiesExp = Entry<get_subdevices>::call;
  enumerates_none(table.pfnEnumActiveVFExp);
  if (version < ZE_API_VERSION_1_10) return;
  table.pfnEnumEnabledVFExp = Entry<enum_enabled_vfs>::call;
}

}  // namespace zes::icd
