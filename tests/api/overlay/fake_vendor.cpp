// A vendor driver in the manner of Intel's: compute and Sysman, with DDI handles.
#include "api/overlay/fake_vendor.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <string_view>

#include <level_zero/ze_ddi_common.h>

namespace zes::test::fake {
namespace {

constexpr auto ok = ZE_RESULT_SUCCESS;
constexpr auto unsupported = ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;

// The tables that each handle points to, and that the getters copy from.
ze_driver_dditable_t core_driver;
ze_device_dditable_t core_device;
zes_device_dditable_t sysman_device;
zes_engine_dditable_t sysman_engine;
ze_dditable_driver_t core_tables;
zes_dditable_driver_t sysman_tables;

// What a handle points to.
struct Object {
  std::array<void*, 4> tables{&core_tables, nullptr, &sysman_tables, nullptr};
  std::uint32_t bus = 0;
};

Object driver, engine, vf;
Object card{.bus = matched_bus}, stranger{.bus = unmatched_bus};
Object core_card{.bus = matched_bus}, core_stranger{.bus = unmatched_bus},
    core_tile{.bus = matched_bus};

template <typename Item>
ze_result_t give(std::uint32_t* count, Item* out, std::initializer_list<Item> items) {
  const auto total = static_cast<std::uint32_t>(items.size());
  const bool fills = *count != 0 && out != nullptr;
  *count = fills ? std::min(*count, total) : total;
  if (fills) std::copy_n(items.begin(), *count, out);
  return ok;
}

template <typename Handle, typename... Objects>
ze_result_t give_handles(std::uint32_t* count, Handle* out, Objects&... objects) {
  return give(count, out, {reinterpret_cast<Handle>(&objects)...});
}

// A real driver would take a stranger's handle for its own object.
ze_result_t require_own(const void* handle, const Object& object) {
  if (handle != &object) std::abort();
  return ok;
}

void fill(void* /*table*/, ze_api_version_t /*version*/) {}

void fill(ze_global_dditable_t* table, ze_api_version_t version) {
  table->pfnInit = [](auto) { return ok; };
  if (version < ZE_API_VERSION_1_10) return;
  table->pfnInitDrivers = [](auto count, auto out, auto) {
    return give_handles(count, out, driver);
  };
}

void fill(ze_driver_dditable_t* table, ze_api_version_t /*version*/) {
  table->pfnGet = [](auto count, auto out) { return give_handles(count, out, driver); };
  table->pfnGetApiVersion = [](auto, auto version) { return *version = ZE_API_VERSION_1_12, ok; };
  table->pfnGetProperties = [](auto, auto properties) {
    properties->driverVersion = figure;
    auto* ddi = static_cast<ze_driver_ddi_handles_ext_properties_t*>(properties->pNext);
    if (ddi != nullptr) ddi->flags = ZE_DRIVER_DDI_HANDLE_EXT_FLAG_DDI_HANDLE_EXT_SUPPORTED;
    return ok;
  };
  table->pfnGetExtensionProperties = [](auto, auto count, auto out) {
    return give(count, out, {{ZE_DRIVER_DDI_HANDLES_EXT_NAME, ZE_MAKE_VERSION(1, 1)}});
  };
  core_driver = *table;
  core_tables = {.version = ZE_API_VERSION_1_12,
                 .isValidFlag = 1,
                 .Driver = &core_driver,
                 .Device = &core_device};
}

void fill(ze_device_dditable_t* table, ze_api_version_t /*version*/) {
  table->pfnGet = [](auto, auto count, auto out) {
    return give_handles(count, out, core_card, core_stranger);
  };
  table->pfnGetSubDevices = [](auto, auto count, auto out) {
    return give_handles(count, out, core_tile);
  };
  table->pfnGetProperties = [](auto, auto properties) {
    properties->type = ZE_DEVICE_TYPE_GPU;
    return ok;
  };
  table->pfnGetComputeProperties = [](auto, auto properties) {
    properties->maxTotalGroupSize = figure;
    return ok;
  };
  core_device = *table;
}

void fill(zes_global_dditable_t* table, ze_api_version_t version) {
  if (version >= ZE_API_VERSION_1_5) table->pfnInit = [](auto) { return ok; };
}

void fill(zes_driver_dditable_t* table, ze_api_version_t version) {
  if (version < ZE_API_VERSION_1_8) return;
  table->pfnGet = [](auto count, auto out) { return give_handles(count, out, driver); };
  table->pfnGetExtensionProperties = [](auto, auto count, auto out) {
    zes_driver_extension_properties_t own{.version = figure};
    std::snprintf(own.name, sizeof own.name, "%s", extension_name);
    return give(count, out,
                {{ZES_VIRTUAL_FUNCTION_MANAGEMENT_EXP_NAME, ZE_MAKE_VERSION(1, 0)}, own});
  };
  table->pfnGetExtensionFunctionAddress = [](auto, auto wanted, auto function) {
    if (std::string_view{wanted} != function_name) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    *function = reinterpret_cast<void*>(+[] { return figure; });
    return ok;
  };
}

void fill(zes_device_dditable_t* table, ze_api_version_t version) {
  table->pfnGetProperties = [](auto, auto properties) {
    std::snprintf(properties->modelName, sizeof properties->modelName, "%s", name);
    return ok;
  };
  table->pfnPciGetProperties = [](auto device, auto properties) {
    properties->address = {.bus = reinterpret_cast<Object*>(device)->bus};
    return ok;
  };
  table->pfnEnumEngineGroups = [](auto, auto count, auto out) {
    return give_handles(count, out, engine);
  };
  if (version < ZE_API_VERSION_1_7) return;
  table->pfnGet = [](auto, auto count, auto out) {
    return give_handles(count, out, card, stranger);
  };
  sysman_device = *table;
  sysman_tables = {.version = ZE_API_VERSION_1_12,
                   .isValidFlag = 1,
                   .Device = &sysman_device,
                   .Engine = &sysman_engine};
}

void fill(zes_device_exp_dditable_t* table, ze_api_version_t version) {
  if (version < ZE_API_VERSION_1_10) return;
  table->pfnEnumEnabledVFExp = [](auto, auto count, auto out) {
    return give_handles(count, out, vf);
  };
}

// zesEngineGetProperties stays null.
void fill(zes_engine_dditable_t* table, ze_api_version_t /*version*/) {
  table->pfnGetActivity = [](auto handle, auto stats) {
    stats->activeTime = figure;
    return require_own(handle, engine);
  };
  table->pfnGetActivityExt = [](auto handle, auto, auto) {
    return require_own(handle, engine), unsupported;
  };
  sysman_engine = *table;
}

void fill(zes_vf_management_exp_dditable_t* table, ze_api_version_t /*version*/) {
  const auto accept = [](auto handle, auto... /*rest*/) { return require_own(handle, vf); };
  table->pfnGetVFPropertiesExp = accept;
  table->pfnGetVFMemoryUtilizationExp = accept;
  table->pfnGetVFEngineUtilizationExp = accept;
  table->pfnSetVFTelemetryModeExp = accept;
  table->pfnSetVFTelemetrySamplingIntervalExp = accept;
  table->pfnGetVFCapabilitiesExp = accept;
  table->pfnGetVFEngineUtilizationExp2 = [](auto handle, auto count, auto out) {
    require_own(handle, vf);
    return give(count, out, {{.activeCounterValue = figure}});
  };
  table->pfnGetVFCapabilitiesExp2 = [](auto handle, auto capabilities) {
    capabilities->vfID = figure;
    return require_own(handle, vf);
  };
}

// The start of zer_global_dditable_t, from API 1.14.
struct RuntimeTable {
  ze_result_t (*get_last_error_description)(const char**);
};

void fill(RuntimeTable* table, ze_api_version_t /*version*/) {
  table->get_last_error_description = [](auto text) { return *text = name, ok; };
}

template <typename Table>
ze_result_t answer(const char* getter, ze_api_version_t version, Table* table) {
  if (version == naming_version) {
    auto* entries = reinterpret_cast<const char**>(table);
    entries[far_entry] = getter;
  } else {
    fill(table, version);
  }
  return ok;
}

}  // namespace
}  // namespace zes::test::fake

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)
#define TABLE(getter, type)                                   \
  ze_result_t getter(ze_api_version_t version, type* table) { \
    return zes::test::fake::answer(#getter, version, table);  \
  }
#include "tables.inc"
// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-macro-parentheses)

// Of the getters that are newer than API 1.12, this driver has only one.
ZE_DLLEXPORT ze_result_t get_runtime_table(ze_api_version_t version,
                                           void* table) __asm__("zerGetGlobalProcAddrTable");
ze_result_t get_runtime_table(ze_api_version_t version, void* table) {
  using namespace zes::test::fake;
  return answer("zerGetGlobalProcAddrTable", version, static_cast<RuntimeTable*>(table));
}
