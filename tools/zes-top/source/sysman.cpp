#include "zes-top/source/sysman.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <tuple>

#include <fmt/core.h>
#include <level_zero/loader/ze_loader.h>

#include "support/text.hpp"
#include "zes-top/os/privileges.hpp"
#include "zes-top/source/library.hpp"

namespace zes::top {
namespace {

constexpr const char* loader_soname = "libze_loader.so.1";

template <typename Function>
bool find_symbol(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(::dlsym(library, name));
  return function != nullptr;
}

// Every Sysman call that zes-top makes. A new one goes here, and its table into `take_tables`.
bool take_functions(void* loader, zes_dditable_t& api) {
  const auto take = [&](const char* name, auto& entry) { return find_symbol(loader, name, entry); };
  return take("zesInit", api.Global.pfnInit) && take("zesDriverGet", api.Driver.pfnGet) &&
         take("zesDriverGetExtensionFunctionAddress", api.Driver.pfnGetExtensionFunctionAddress) &&
         take("zesDeviceGet", api.Device.pfnGet) &&
         take("zesDeviceGetProperties", api.Device.pfnGetProperties) &&
         take("zesDevicePciGetProperties", api.Device.pfnPciGetProperties) &&
         take("zesDeviceEnumEngineGroups", api.Device.pfnEnumEngineGroups) &&
         take("zesDeviceEnumEnabledVFExp", api.DeviceExp.pfnEnumEnabledVFExp) &&
         take("zesEngineGetProperties", api.Engine.pfnGetProperties) &&
         take("zesEngineGetActivity", api.Engine.pfnGetActivity) &&
         take("zesEngineGetActivityExt", api.Engine.pfnGetActivityExt) &&
         take("zesDeviceEnumFrequencyDomains", api.Device.pfnEnumFrequencyDomains) &&
         take("zesDeviceEnumMemoryModules", api.Device.pfnEnumMemoryModules) &&
         take("zesDeviceEnumPowerDomains", api.Device.pfnEnumPowerDomains) &&
         take("zesDeviceEnumTemperatureSensors", api.Device.pfnEnumTemperatureSensors) &&
         take("zesFrequencyGetProperties", api.Frequency.pfnGetProperties) &&
         take("zesFrequencyGetState", api.Frequency.pfnGetState) &&
         take("zesMemoryGetProperties", api.Memory.pfnGetProperties) &&
         take("zesMemoryGetState", api.Memory.pfnGetState) &&
         take("zesPowerGetProperties", api.Power.pfnGetProperties) &&
         take("zesPowerGetEnergyCounter", api.Power.pfnGetEnergyCounter) &&
         take("zesTemperatureGetProperties", api.Temperature.pfnGetProperties) &&
         take("zesTemperatureGetState", api.Temperature.pfnGetState) &&
         take("zesDeviceEnumFans", api.Device.pfnEnumFans) &&
         take("zesFanGetProperties", api.Fan.pfnGetProperties) &&
         take("zesFanGetState", api.Fan.pfnGetState) &&
         take("zesDeviceGetState", api.Device.pfnGetState) &&
         take("zesDevicePciGetState", api.Device.pfnPciGetState) &&
         take("zesDevicePciGetBars", api.Device.pfnPciGetBars) &&
         take("zesFrequencyGetRange", api.Frequency.pfnGetRange) &&
         take("zesPowerGetLimitsExt", api.Power.pfnGetLimitsExt) &&
         take("zesDeviceEnumSchedulers", api.Device.pfnEnumSchedulers) &&
         take("zesSchedulerGetProperties", api.Scheduler.pfnGetProperties) &&
         take("zesSchedulerGetTimesliceModeProperties",
              api.Scheduler.pfnGetTimesliceModeProperties) &&
         take("zesSchedulerGetTimeoutModeProperties", api.Scheduler.pfnGetTimeoutModeProperties) &&
         take("zesVFManagementGetVFCapabilitiesExp2", api.VFManagementExp.pfnGetVFCapabilitiesExp2);
}

bool take_tables(void* library, zes_dditable_t& api) {
  const auto take = [&]<typename Table>(const char* name, Table& table) {
    ze_result_t (*getter)(ze_api_version_t, Table*) = nullptr;
    return find_symbol(library, name, getter) &&
           getter(ZE_API_VERSION_CURRENT, &table) == ZE_RESULT_SUCCESS;
  };
  return take("zesGetGlobalProcAddrTable", api.Global) &&
         take("zesGetDriverProcAddrTable", api.Driver) &&
         take("zesGetDeviceProcAddrTable", api.Device) &&
         take("zesGetDeviceExpProcAddrTable", api.DeviceExp) &&
         take("zesGetEngineProcAddrTable", api.Engine) && take("zesGetFanProcAddrTable", api.Fan) &&
         take("zesGetFrequencyProcAddrTable", api.Frequency) &&
         take("zesGetMemoryProcAddrTable", api.Memory) &&
         take("zesGetPowerProcAddrTable", api.Power) &&
         take("zesGetSchedulerProcAddrTable", api.Scheduler) &&
         take("zesGetTemperatureProcAddrTable", api.Temperature) &&
         take("zesGetVFManagementExpProcAddrTable", api.VFManagementExp);
}

std::string loaded_file(void* library) {
  link_map* map = nullptr;
  return ::dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}

// The file's real name comes first: some loaders list their version only after initialisation.
std::optional<zel_version_t> loader_version(void* loader) {
  std::error_code ignored;
  const auto name = std::filesystem::canonical(loaded_file(loader), ignored).filename();
  zel_version_t version{};
  if (std::sscanf(name.c_str(), "libze_loader.so.%4d.%4d.%4d", &version.major, &version.minor,
                  &version.patch) == 3) {
    return version;
  }

  decltype(&zelLoaderGetVersions) get_versions = nullptr;
  std::size_t count = 0;
  if (!find_symbol(loader, "zelLoaderGetVersions", get_versions) ||
      get_versions(&count, nullptr) != ZE_RESULT_SUCCESS) {
    return std::nullopt;
  }
  std::vector<zel_component_version_t> components(count);
  if (get_versions(&count, components.data()) != ZE_RESULT_SUCCESS) return std::nullopt;
  for (const auto& component : components) {
    if (component.component_name == std::string_view{"loader"}) {
      return component.component_lib_version;
    }
  }
  return std::nullopt;
}

// Its zesDriverGet then calls through a table that it never loaded.
bool crashes_when_intercepting(const zel_version_t& version) {
  return std::tuple{version.major, version.minor, version.patch} == std::tuple{1, 21, 2};
}

Result<Route> direct_route() {
  void* library = ::dlopen(find_library(is_privileged()).c_str(), RTLD_NOW);
  if (library == nullptr) {
    return fail(Cause::failed, fmt::format("cannot load the driver: {}", ::dlerror()),
                is_privileged() ? "with raised privileges, it must be where only root can write"
                                : "install it with zes-top, or add its folder to LD_LIBRARY_PATH");
  }
  Route route{.library = loaded_file(library)};
  if (!take_tables(library, route.api)) {
    return fail(Cause::failed, fmt::format("{} is not a Sysman driver", route.library));
  }
  return route;
}

Result<Route> loader_route(const std::string& library) {
  // The loader would load any library that the environment names.
  if (is_privileged()) return fail(Cause::permission, "zes-top has raised privileges");
  if (library.find(',') != std::string::npos) {
    return fail(Cause::unsupported, "it cannot take a path with a comma");
  }

  ::setenv(drivers_variable, library.c_str(), 1);
  ensure_loader_log_folder();
  void* loader = ::dlopen(loader_soname, RTLD_NOW);
  if (loader == nullptr) return fail(Cause::unavailable, ::dlerror());

  const auto file = loaded_file(loader);
  const auto version = loader_version(loader);
  if (!version) return fail(Cause::unsupported, fmt::format("{} has no known version", file));
  Route route{
      .library = library,
      .loader = fmt::format("{}.{}.{} ({})", version->major, version->minor, version->patch, file),
      .uses_loader = true};
  if (std::tuple{version->major, version->minor} < std::tuple{1, 20}) {
    return fail(Cause::unsupported, fmt::format("{} is older than 1.20", route.loader));
  }
  // With our driver alone, only this variable makes it intercept.
  if (crashes_when_intercepting(*version) && std::getenv("ZE_ENABLE_LOADER_INTERCEPT") != nullptr) {
    return fail(Cause::unsupported, fmt::format("{} crashes when it intercepts", route.loader));
  }
  if (!take_functions(loader, route.api)) {
    return fail(Cause::unsupported, fmt::format("{} lacks a Sysman call", route.loader));
  }
  return route;
}

bool take_extensions(Sysman& sysman) {
  const auto take = [&]<typename Function>(const char* name, Function& function) {
    void* address = nullptr;
    const auto result =
        sysman.api.Driver.pfnGetExtensionFunctionAddress(sysman.driver, name, &address);
    function = reinterpret_cast<Function>(address);
    return result == ZE_RESULT_SUCCESS && address != nullptr;
  };
  return take("zesShimGetInfo", sysman.get_info) && take("zesShimGetDevice", sysman.get_device) &&
         take("zesShimGetEngine", sysman.get_engine) && take("zesShimGetOwner", sysman.get_owner) &&
         take("zesShimGetHolders", sysman.get_holders) &&
         take("zesShimGetProfile", sysman.get_profile) &&
         take("zesShimGetEntitlements", sysman.get_entitlements) &&
         take("zesShimGetProcesses", sysman.get_processes) &&
         take("zesShimExplain", sysman.explain);
}

// Gives the limits as they were. If this fails, the driver later names the limit as the reason for
// what is missing.
rlimit raise_descriptor_limit() {
  rlimit before{};
  if (::getrlimit(RLIMIT_NOFILE, &before) != 0) return before;
  const rlimit raised{before.rlim_max, before.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &raised);
  return before;
}

Error error_from_result(ze_result_t result) {
  switch (result) {
    case ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS: return {Cause::permission, "permission denied"};
    case ZE_RESULT_ERROR_DEVICE_LOST: return {Cause::lost, "the device is unbound or removed"};
    case ZE_RESULT_ERROR_UNSUPPORTED_FEATURE: return {Cause::unsupported, "not supported"};
    case ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE: return {Cause::exhausted, "out of descriptors"};
    case ZE_RESULT_ERROR_NOT_AVAILABLE: return {Cause::unavailable, "not available"};
    default:
      return {Cause::failed, fmt::format("Sysman error {:#x}", static_cast<unsigned>(result))};
  }
}

}  // namespace

Result<Route> find_route() {
  // We read our own driver, also where programs get the overlay.
  ::unsetenv(vendor_variable);
  auto direct = direct_route();
  if (!direct) return direct;
  auto loaded = loader_route(direct->library);
  if (loaded) return loaded;
  direct->loader = "none, the driver is called directly: " + loaded.error().reason;
  return direct;
}

void ensure_loader_log_folder() {
  constexpr const char* folder_variable = "ZEL_LOADER_LOG_DIR";
  const auto is_set = [](const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0';
  };
  if (is_set(folder_variable) || is_set("HOME") || ::getpwuid(::getuid()) != nullptr) return;
  ::setenv(folder_variable, "/nonexistent", 1);  // Debian's home for users who have none
}

Result<> check_loader_can_intercept() {
  void* loader = ::dlopen(loader_soname, RTLD_LAZY);
  const auto version = loader != nullptr ? loader_version(loader) : std::nullopt;
  if (!version || !crashes_when_intercepting(*version)) return {};
  return fail(Cause::unsupported,
              "loader 1.21.2 crashes a Sysman program that has a second driver or "
              "ZE_ENABLE_LOADER_INTERCEPT",
              "use another version of the loader");
}

PciAddress to_pci_address(const zes_pci_address_t& address) {
  return {address.domain, address.bus, address.device, address.function};
}

Result<Sysman> Sysman::open() {
  const rlimit limit = raise_descriptor_limit();
  const auto route = find_route();
  if (!route) return fail(route.error());
  Sysman sysman{.api = route->api, .descriptor_limit = limit};

  std::vector<zes_driver_handle_t> drivers;
  if (sysman.api.Global.pfnInit(0) == ZE_RESULT_SUCCESS) {
    enumerate(drivers, sysman.api.Driver.pfnGet);
  } else if (const auto direct = direct_route();
             direct && direct->api.Global.pfnInit(0) != ZE_RESULT_SUCCESS) {
    return fail(Cause::invalid, "");
  }
  for (auto* driver : drivers) {
    sysman.driver = driver;
    if (take_extensions(sysman)) return sysman;
  }
  return fail(Cause::failed,
              fmt::format("cannot reach {}; loader: {}", route->library, route->loader),
              "check the ZE_ variables in the environment");
}

zes_shim_info_t Sysman::info() const {
  zes_shim_info_t found{.size = sizeof found};
  get_info(&found);
  return found;
}

std::vector<SysmanDevice> Sysman::devices() const {
  // Each call looks for cards, so the count is not asked for first.
  std::uint32_t count = 256;  // the most that a snapshot holds
  std::vector<zes_device_handle_t> handles(count);
  const auto result = api.Device.pfnGet(driver, &count, handles.data());
  handles.resize(result == ZE_RESULT_SUCCESS ? count : 0);
  std::vector<SysmanDevice> found;
  for (auto* handle : handles) {
    zes_pci_properties_t pci{.stype = ZES_STRUCTURE_TYPE_PCI_PROPERTIES};
    if (api.Device.pfnPciGetProperties(handle, &pci) != ZE_RESULT_SUCCESS) continue;
    found.push_back({handle, pci.address});
  }
  std::ranges::sort(found, {}, &SysmanDevice::address);
  return found;
}

Error Sysman::why(ze_result_t result, zes_shim_topic_t topic, const zes_pci_address_t* address,
                  std::uint32_t index) const {
  Error error = error_from_result(result);
  // The cause may have passed since the call failed, and then the result is all that is known.
  zes_shim_status_t status{.size = sizeof status};
  if (explain(address, topic, index, &status) == ZE_RESULT_SUCCESS && status.reason[0] != '\0') {
    error.reason = printable(status.reason);
    error.remedy = printable(status.remedy);
  }
  return error;
}

}  // namespace zes::top
