// Prints what the first device of the only driver answers, for comparing runs:
//
//   other WHAT VALUE...          anything but engines and VFs
//   engine TYPE PERCENT...       zesEngineGetActivityExt over a second: the PF, then each VF
//   engine TYPE unsupported
//   row VF TYPE PERCENT          zesVFManagementGetVFEngineUtilizationExp2 over the same second
#include <algorithm>
#include <chrono>
#include <thread>

#include "bench/sweeper.hpp"

namespace {

using namespace zes::bench;

using Stats = std::vector<zes_engine_stats_t>;
using Rows = std::vector<zes_vf_util_engine_exp2_t>;

// Prints the result and every byte, so `Answer` must hold no pointer but a null pNext.
template <typename Handle, typename Answer>
void print_answer(const char* what, ze_result_t (*call)(Handle, Answer*), Handle handle) {
  Answer answer{};
  std::printf("other %s %#x ", what, static_cast<unsigned>(call(handle, &answer)));
  const auto* bytes = reinterpret_cast<const unsigned char*>(&answer);
  for (std::size_t i = 0; i < sizeof answer; ++i) std::printf("%02x", bytes[i]);
  std::printf("\n");
}

template <typename Handle, typename Enumerate, typename Answer>
void print_each(const char* what, zes_device_handle_t device, Enumerate enumerate,
                ze_result_t (*call)(Handle, Answer*)) {
  const auto handles = list<Handle>(enumerate, device);
  std::printf("other %s count %zu\n", what, handles.size());
  for (auto* handle : handles) print_answer(what, call, handle);
}

void print_others(zes_device_handle_t device) {
  zes_device_properties_t properties{};
  check(zesDeviceGetProperties(device, &properties));
  std::printf("other device %x %s, %s, %s\n", properties.core.deviceId, properties.modelName,
              properties.vendorName, properties.driverVersion);
  zes_pci_properties_t pci{};
  check(zesDevicePciGetProperties(device, &pci));
  std::printf("other pci %u %d %d\n", pci.address.bus, pci.maxSpeed.gen, pci.maxSpeed.width);
  print_answer("state", zesDeviceGetState, device);
  print_each("clock", device, zesDeviceEnumFrequencyDomains, zesFrequencyGetState);
  print_each("memory", device, zesDeviceEnumMemoryModules, zesMemoryGetState);
  print_each("power", device, zesDeviceEnumPowerDomains, zesPowerGetProperties);
  print_each("temperature", device, zesDeviceEnumTemperatureSensors, zesTemperatureGetState);
  print_each("scheduler", device, zesDeviceEnumSchedulers, zesSchedulerGetCurrentMode);
}

// Empty if the call is unsupported.
Stats stats_of(zes_engine_handle_t engine) {
  std::uint32_t count = 0;
  if (zesEngineGetActivityExt(engine, &count, nullptr) == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE)
    return {};
  return list<zes_engine_stats_t>(zesEngineGetActivityExt, engine);
}

Rows rows_of(zes_vf_handle_t vf) {
  return list<Rows::value_type>(zesVFManagementGetVFEngineUtilizationExp2, vf);
}

double percent(std::uint64_t active, std::uint64_t elapsed) {
  return 100.0 * static_cast<double>(active) / static_cast<double>(elapsed);
}

void print_engine(zes_engine_handle_t engine, const Stats& before) {
  zes_engine_properties_t properties{};
  check(zesEngineGetProperties(engine, &properties));
  const auto after = stats_of(engine);
  std::printf("engine %d%s", properties.type, after.empty() ? " unsupported" : "");
  for (std::size_t i = 0; i < after.size(); ++i) {
    std::printf(" %.0f", percent(after[i].activeTime - before[i].activeTime,
                                 after[i].timestamp - before[i].timestamp));
  }
  std::printf("\n");
}

void print_rows(std::size_t number, const Rows& before, const Rows& after) {
  for (std::size_t i = 0; i < after.size(); ++i) {
    std::printf("row %zu %d %.0f\n", number, after[i].vfEngineType,
                percent(after[i].activeCounterValue - before[i].activeCounterValue,
                        after[i].samplingCounterValue - before[i].samplingCounterValue));
  }
}

}  // namespace

int main() {
  check(zesInit(0));
  const auto drivers = list<zes_driver_handle_t>(zesDriverGet);
  require(drivers.size() == 1, "there is not exactly one driver");
  const auto devices = list<zes_device_handle_t>(zesDeviceGet, drivers[0]);
  require(!devices.empty(), "there is no device");
  std::printf("other devices %zu\n", devices.size());
  print_others(devices[0]);

  const auto engines = list<zes_engine_handle_t>(zesDeviceEnumEngineGroups, devices[0]);
  const auto vfs = list<zes_vf_handle_t>(zesDeviceEnumEnabledVFExp, devices[0]);
  std::vector<Stats> stats(engines.size());
  std::vector<Rows> rows(vfs.size());
  std::ranges::transform(engines, stats.begin(), stats_of);
  std::ranges::transform(vfs, rows.begin(), rows_of);
  std::this_thread::sleep_for(std::chrono::seconds{1});
  for (std::size_t i = 0; i < engines.size(); ++i) print_engine(engines[i], stats[i]);
  for (std::size_t i = 0; i < vfs.size(); ++i) print_rows(i + 1, rows[i], rows_of(vfs[i]));
}
