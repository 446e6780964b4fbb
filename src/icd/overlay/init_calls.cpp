// What a program asks before it gets to a device: initialisation, and the driver's extensions.

#include <algorithm>
#include <array>
#include <vector>

#include "icd/abi.hpp"
#include "icd/chain.hpp"
#include "icd/entry.hpp"
#include "icd/instance.hpp"
#include "icd/overlay/overlay.hpp"
#include "icd/shim_calls.hpp"

namespace zes::icd::overlay {
namespace {

using Extension = zes_driver_extension_properties_t;

// With this flag, a loader that intercepts would dispatch through the tables at the start of each
// core handle. Those are the vendor's, so a core device cast to Sysman would pass us by.
ze_result_t hide_ddi_handles(ze_driver_handle_t driver, ze_driver_properties_t* properties) {
  const auto result = call_vendor(state()->vendor_core.pfnGetProperties, driver, properties);
  if (result != ZE_RESULT_SUCCESS || properties == nullptr) return result;
  return guarded([&] {
    const auto link = find_in_chain<ze_driver_ddi_handles_ext_properties_t>(
        *properties, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES,
        ZE_STRUCTURE_TYPE_DRIVER_DDI_HANDLES_EXT_PROPERTIES);
    if (auto* extension = link.value_or(nullptr)) extension->flags = 0;
    return ZE_RESULT_SUCCESS;
  });
}

ze_result_t init_both(zes_init_flags_t flags) {
  const auto result = call_vendor(state()->vendor.Global.pfnInit, flags);
  if (result != ZE_RESULT_SUCCESS) return result;
  return guarded([] { return instance() ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNINITIALIZED; });
}

ze_result_t list_vendor_extensions(zes_driver_handle_t driver, std::vector<Extension>& list) {
  const auto entry = state()->vendor.Driver.pfnGetExtensionProperties;
  uint32_t count = 0;
  auto result = call_vendor(entry, driver, &count, nullptr);
  if (result == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE) return ZE_RESULT_SUCCESS;
  if (result != ZE_RESULT_SUCCESS || count == 0) return result;
  list.resize(count);
  result = entry(driver, &count, list.data());
  list.resize(std::min<std::size_t>(count, list.size()));
  return result;
}

// One that both sides have keeps its place, with the higher version.
void add_extension(std::vector<Extension>& list, const Extension& ours) {
  const auto same = std::ranges::find(list, std::string_view{ours.name}, &Extension::name);
  if (same == list.end()) {
    list.push_back(ours);
  } else {
    same->version = std::max(same->version, ours.version);
  }
}

ze_result_t list_all_extensions(zes_driver_handle_t driver, uint32_t* count, Extension* out) {
  if (driver == nullptr) return ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
  if (count == nullptr) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  return guarded([&] {
    std::vector<Extension> list;
    const auto result = list_vendor_extensions(driver, list);
    if (result != ZE_RESULT_SUCCESS) return result;
    add_extension(list, engine_activity_extension);
    add_extension(list, vf_management_extension);
    count_or_fill(*count, out, list.size(), [&](auto& one, uint32_t index) { one = list[index]; });
    return ZE_RESULT_SUCCESS;
  });
}

ze_result_t find_any_function(zes_driver_handle_t driver, const char* name, void** function) {
  if (driver == nullptr) return ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
  if (name == nullptr || function == nullptr) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  return guarded([&] {
    void* ours = instance() ? find_extension_function(*instance(), name) : nullptr;
    if (ours == nullptr) {
      return call_vendor(state()->vendor.Driver.pfnGetExtensionFunctionAddress, driver, name,
                         function);
    }
    *function = ours;
    return ZE_RESULT_SUCCESS;
  });
}

}  // namespace

ze_result_t get_table(const char* getter, Version version, ze_driver_dditable_t* table) {
  return forward_but(getter, version, table, ZE_API_VERSION_1_0,
                     &ze_driver_dditable_t::pfnGetProperties, hide_ddi_handles);
}

ze_result_t get_table(const char* getter, Version version, zes_global_dditable_t* table) {
  return forward_but(getter, version, table, ZE_API_VERSION_1_5, &zes_global_dditable_t::pfnInit,
                     init_both);
}

ze_result_t get_table(const char* getter, Version version, zes_driver_dditable_t* table) {
  const auto result = get_table(getter, version, static_cast<void*>(table));
  if (result != ZE_RESULT_SUCCESS || version < ZE_API_VERSION_1_8) return result;
  table->pfnGetExtensionProperties = list_all_extensions;
  table->pfnGetExtensionFunctionAddress = find_any_function;
  return result;
}

}  // namespace zes::icd::overlay
