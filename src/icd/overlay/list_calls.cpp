// The lists of engines and VFs, where it is decided whose handles a program gets.

#include <optional>
#include <vector>

#include "icd/abi.hpp"
#include "icd/entry.hpp"
#include "icd/instance.hpp"
#include "icd/overlay/overlay.hpp"
#include "support/log.hpp"

namespace zes::icd::overlay {
namespace {

// What our handles for a device stand for, or nullopt to leave the list to the vendor.
using Objects = std::optional<std::vector<const void*>>;

// Our device at the address that the vendor gives, or null. The vendor is asked each time, so any
// handle that it accepts will do: a core device's, or a sub-device's, which stands for its card.
Device* matching_device(Driver& driver, zes_device_handle_t handle) {
  zes_pci_properties_t pci{.stype = ZES_STRUCTURE_TYPE_PCI_PROPERTIES};
  if (call_vendor(state()->vendor.Device.pfnPciGetProperties, handle, &pci) != ZE_RESULT_SUCCESS) {
    log::info("left to the vendor driver: it gives no PCI address for a device");
    return nullptr;
  }
  const auto device = driver.find(from_api(pci.address));
  if (!device) log::info("left to the vendor driver: " + describe(device.error()));
  return device.value_or(nullptr);
}

// The views come last, so every other handle is where it is without the overlay.
Result<Objects> engines_of(Device& device) {
  const auto engines = device.engines();
  if (!engines) {
    if (engines.error().cause != Cause::unsupported) return fail(engines.error());
    log::info("left to the vendor driver: " + describe(engines.error()));
    return std::nullopt;
  }
  std::vector<const void*> objects;
  for (const auto part : {(*engines)->all(), state()->views.of(**engines)}) {
    for (const auto& engine : part) objects.push_back(&engine);
  }
  return objects;
}

Result<Objects> vfs_of(Device& device) {
  return device.binding().enabled_vfs().map([&](uint32_t vfs) -> Objects {
    std::vector<const void*> objects;
    for (uint32_t number = 1; number <= vfs; ++number) objects.push_back(&device.vf(number));
    return objects;
  });
}

template <typename Listed, typename Entry>
ze_result_t list_handles(zes_device_handle_t handle, uint32_t* count, Listed* out,
                         Result<Objects> (*objects_of)(Device&), Entry vendors) {
  if (handle == nullptr) return ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
  if (count == nullptr) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  return guarded([&] {
    if (instance() == nullptr) return ZE_RESULT_ERROR_UNINITIALIZED;
    auto* device = matching_device(*instance(), handle);
    const auto objects = device != nullptr ? objects_of(*device) : Objects{};
    if (!objects) return report(objects.error());
    if (!*objects) return call_vendor(vendors, handle, count, out);

    std::vector<Listed> handles;
    for (const void* object : **objects) {
      const auto pooled = state()->handles.handle_for(object);
      if (!pooled) return report(pooled.error());
      handles.push_back(static_cast<Listed>(*pooled));
    }
    count_or_fill(*count, out, handles.size(),
                  [&](Listed& listed, uint32_t index) { listed = handles[index]; });
    return ZE_RESULT_SUCCESS;
  });
}

ze_result_t list_engines(zes_device_handle_t device, uint32_t* count, zes_engine_handle_t* out) {
  return list_handles(device, count, out, engines_of, state()->vendor.Device.pfnEnumEngineGroups);
}

ze_result_t list_vfs(zes_device_handle_t device, uint32_t* count, zes_vf_handle_t* out) {
  return list_handles(device, count, out, vfs_of, state()->vendor.DeviceExp.pfnEnumEnabledVFExp);
}

}  // namespace

ze_result_t get_table(const char* getter, Version version, zes_device_dditable_t* table) {
  return forward_but(getter, version, table, ZE_API_VERSION_1_0,
                     &zes_device_dditable_t::pfnEnumEngineGroups, list_engines);
}

ze_result_t get_table(const char* getter, Version version, zes_device_exp_dditable_t* table) {
  return forward_but(getter, version, table, ZE_API_VERSION_1_10,
                     &zes_device_exp_dditable_t::pfnEnumEnabledVFExp, list_vfs);
}

}  // namespace zes::icd::overlay
