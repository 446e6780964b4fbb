// A Sysman program that reads all that the first card offers, once a second until it is killed.
// Each poll is one line of "NAME NUMBER" pairs. A call that fails gives "NAME.error RESULT".

#include <level_zero/zes_api.h>
#include <zes/shim.h>

#include <chrono>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

namespace {

template <typename Item, typename Call, typename... Parent>
std::vector<Item> list(Call call, Parent... parent) {
  std::uint32_t count = 0;
  call(parent..., &count, nullptr);
  std::vector<Item> items(count);
  call(parent..., &count, items.data());
  return items;
}

template <typename Number>
void put(const std::string& name, Number value) {
  std::printf("%s %f ", name.c_str(), static_cast<double>(value));
}

// Calls `show(name, value)` for each handle that can be read. Names end with the handle's index.
template <typename Handle, typename Value, typename Enumerate, typename Show>
void read_each(zes_device_handle_t device, const char* kind, Enumerate enumerate,
               ze_result_t (*read)(Handle, Value*), Show show) {
  int index = 0;
  for (auto* handle : list<Handle>(enumerate, device)) {
    const auto name = kind + std::to_string(index++);
    Value value{};
    if (const auto result = read(handle, &value); result != ZE_RESULT_SUCCESS) {
      put(name + ".error", result);
    } else {
      show(name, value);
    }
  }
}

void read_sensors(zes_device_handle_t device) {
  read_each(device, "clock", zesDeviceEnumFrequencyDomains, zesFrequencyGetState,
            [](const std::string& name, const zes_freq_state_t& state) {
              put(name + ".actual", state.actual);
              put(name + ".request", state.request);
              put(name + ".throttle", state.throttleReasons);
            });
  read_each(device, "memory", zesDeviceEnumMemoryModules, zesMemoryGetState,
            [](const std::string& name, const zes_mem_state_t& state) {
              put(name + ".used", state.size - state.free);
            });
  read_each(device, "power", zesDeviceEnumPowerDomains, zesPowerGetEnergyCounter,
            [](const std::string& name, const zes_power_energy_counter_t& counter) {
              put(name + ".energy", counter.energy);
              put(name + ".time", counter.timestamp);
            });
  read_each(device, "temperature", zesDeviceEnumTemperatureSensors, zesTemperatureGetState,
            put<double>);
}

void read_state(zes_driver_handle_t driver, zes_device_handle_t device) {
  void* function = nullptr;
  zesDriverGetExtensionFunctionAddress(driver, "zesShimGetDevice", &function);
  zes_pci_properties_t pci{};
  zesDevicePciGetProperties(device, &pci);
  zes_shim_device_t facts{.size = sizeof facts};
  reinterpret_cast<zes_shim_get_device_fn>(function)(&pci.address, &facts);
  put("state", facts.state);
  put("unobserved", facts.unobserved_us);
  put("discontinuities", facts.discontinuities);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): the test sees the abort.
int main() {
  zesInit(0);
  auto* driver = list<zes_driver_handle_t>(zesDriverGet).at(0);
  auto* device = list<zes_device_handle_t>(zesDeviceGet, driver).at(0);
  for (;;) {
    read_each(device, "engine", zesDeviceEnumEngineGroups, zesEngineGetActivity,
              [](const std::string& name, const zes_engine_stats_t& stats) {
                put(name + ".active", stats.activeTime);
                put(name + ".time", stats.timestamp);
              });
    read_sensors(device);
    put("processes", list<zes_process_state_t>(zesDeviceProcessesGetState, device).size());
    read_state(driver, device);
    std::puts("");
    std::fflush(stdout);
    std::this_thread::sleep_for(std::chrono::seconds{1});
  }
}
