#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "device/identity.hpp"
#include "icd/abi.hpp"
#include "icd/entry.hpp"
#include "icd/instance.hpp"
#include "icd/shim_calls.hpp"
#include "icd/stubs.hpp"
#include "icd/tables.hpp"

namespace zes::icd {
namespace {

ze_result_t sysman_init(zes_init_flags_t flags) {
  if (flags > ZES_INIT_FLAG_PLACEHOLDER) return ZE_RESULT_ERROR_INVALID_ENUMERATION;
  return guarded([] { return instance() ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNINITIALIZED; });
}

// Loaders also call this after zeInit alone.
ze_result_t get_drivers(uint32_t* count, zes_driver_handle_t* handles) {
  if (count == nullptr) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  if (const auto ready = sysman_init(0); ready != ZE_RESULT_SUCCESS) return ready;
  if (!asks_for_count(*count, handles)) set_handle(*handles, *instance());
  *count = 1;
  return ZE_RESULT_SUCCESS;
}

Result<> get_extensions(Driver& /*driver*/, uint32_t& count,
                        zes_driver_extension_properties_t* out) {
  static constexpr std::array<zes_driver_extension_properties_t, 3> extensions{{
      engine_activity_extension,
      vf_management_extension,
      {ZES_SYSMAN_DEVICE_MAPPING_EXP_NAME, ZES_SYSMAN_DEVICE_MAPPING_EXP_VERSION_1_0},
  }};
  return count_or_fill(count, out, extensions.size(),
                       [](auto& extension, uint32_t index) { extension = extensions[index]; });
}

Result<> get_function_address(Driver& driver, const char& name, void*& function) {
  function = find_extension_function(driver, &name);
  if (function != nullptr) return {};
  return fail(Cause::unsupported, fmt::format("there is no extension function '{}'", &name));
}

Result<> get_device_by_uuid(Driver& driver, zes_uuid_t uuid, zes_device_handle_t& handle,
                            ze_bool_t& on_subdevice, uint32_t& subdevice) {
  auto devices = driver.devices();
  if (!devices) return fail(std::move(devices.error()));

  // The last byte tells the card (0) from its tiles (from 1).
  const uint32_t place = uuid.id[ZES_MAX_UUID_SIZE - 1];
  const auto tile = place == 0 ? std::nullopt : std::optional{place - 1};
  for (auto* device : *devices) {
    const auto& card = device->info();
    if (place > subdevice_count(card) || !std::ranges::equal(uuid.id, uuid_of(card, tile)))
      continue;
    set_handle(handle, *device);
    on_subdevice = tile.has_value();
    subdevice = tile.value_or(0);
    return {};
  }
  return fail(Cause::invalid, "no device has that UUID");
}

}  // namespace

void fill_table(zes_global_dditable_t& table, Version version) {
  if (version < ZE_API_VERSION_1_5) return;
  table.pfnInit = sysman_init;
}

void fill_table(zes_driver_dditable_t& table, Version version) {
  unsupported(table.pfnEventListen);
  if (version < ZE_API_VERSION_1_1) return;
  unsupported(table.pfnEventListenEx);
  if (version < ZE_API_VERSION_1_5) return;
  table.pfnGet = get_drivers;
  if (version < ZE_API_VERSION_1_8) return;
  table.pfnGetExtensionProperties = Entry<get_extensions>::call;
  table.pfnGetExtensionFunctionAddress = Entry<get_function_address>::call;
}

void fill_table(zes_driver_exp_dditable_t& table, Version version) {
  if (version < ZE_API_VERSION_1_9) return;
  table.pfnGetDeviceByUuidExp = Entry<get_device_by_uuid>::call;
}

}  // namespace zes::icd
