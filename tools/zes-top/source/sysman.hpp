#pragma once

#include <sys/resource.h>

#include <cstdint>
#include <string>
#include <vector>

#include <level_zero/zes_ddi.h>
#include <zes/shim.h>

#include "support/error.hpp"
#include "support/pci_address.hpp"

namespace zes::top {

// A way to call libzes_shim: through the Level Zero loader, or directly. Nothing is ever unloaded.
struct Route {
  zes_dditable_t api{};  // only the entries that sysman.cpp lists are sure to be set
  std::string library;   // the file that was loaded
  std::string loader;    // the loader's version and file, or why it is not used
  bool uses_loader = false;
};

Result<Route> find_route();

// Loader 1.20 crashes as it looks for a log folder, if the user has neither HOME nor a passwd
// entry. For such a user alone, this names one in the environment.
void ensure_loader_log_folder();

// Fails if the loader that a program would get is known to crash beside a second driver.
Result<> check_loader_can_intercept();

PciAddress to_pci_address(const zes_pci_address_t& address);

struct SysmanDevice {
  zes_device_handle_t handle = nullptr;
  zes_pci_address_t pci{};

  PciAddress address() const { return to_pci_address(pci); }
};

// The initialised driver, with the functions of shim.h.
struct Sysman {
  zes_dditable_t api{};
  zes_driver_handle_t driver = nullptr;
  zes_shim_get_info_fn get_info = nullptr;
  zes_shim_get_device_fn get_device = nullptr;
  zes_shim_get_engine_fn get_engine = nullptr;
  zes_shim_get_owner_fn get_owner = nullptr;
  zes_shim_get_holders_fn get_holders = nullptr;
  zes_shim_get_profile_fn get_profile = nullptr;
  zes_shim_get_entitlements_fn get_entitlements = nullptr;
  zes_shim_get_processes_fn get_processes = nullptr;
  zes_shim_explain_fn explain = nullptr;
  rlimit descriptor_limit{};  // as it was before `open`

  // Also raises the soft descriptor limit to the hard one: each counter takes a descriptor.
  // A wrong setting is `invalid` with no reason, since the library has written that to stderr.
  static Result<Sysman> open();

  zes_shim_info_t info() const;
  bool is_simulated() const { return info().simulated != 0; }

  // In order of address.
  std::vector<SysmanDevice> devices() const;

  // The error for a call on `topic` that gave `result`. `address` is null for the devices topic.
  Error why(ze_result_t result, zes_shim_topic_t topic, const zes_pci_address_t* address,
            std::uint32_t index = 0) const;
};

// Runs a count-then-fill call, which gets the count and the array. On failure `items` is empty.
template <typename T, typename Call>
ze_result_t enumerate(std::vector<T>& items, Call call) {
  std::uint32_t count = 0;
  ze_result_t result = call(&count, nullptr);
  if (result == ZE_RESULT_SUCCESS && count != 0) {
    items.resize(count);
    result = call(&count, items.data());
  }
  items.resize(result == ZE_RESULT_SUCCESS ? count : 0);
  return result;
}

// The same for an array of shim.h. Asking for the count first would have the driver work twice, so
// it starts with the `room` that was enough last time.
template <typename T, typename Call>
ze_result_t enumerate_sized(std::vector<T>& items, std::uint32_t& room, Call call) {
  for (;; room *= 2) {
    items.assign(room, {.size = sizeof(T)});
    auto count = room;
    const ze_result_t result = call(&count, items.data());
    items.resize(result == ZE_RESULT_SUCCESS ? count : 0);
    if (items.size() < room) return result;
  }
}

}  // namespace zes::top
