// A client for tests that need a fresh process. It takes each argument as a step, and prints a
// line for it. Sysman calls go through the loader until the step `direct`.
#include <fcntl.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

#include "api/driver_tables.hpp"

namespace {

struct Sysman {
  zes_pfnInit_t init = zesInit;
  zes_pfnDriverGet_t drivers = zesDriverGet;
  zes_pfnDeviceGet_t devices = zesDeviceGet;
  zes_pfnDeviceGetProperties_t properties = zesDeviceGetProperties;
  zes_pfnDeviceEnumEngineGroups_t engines = zesDeviceEnumEngineGroups;
  zes_pfnEngineGetActivity_t activity = zesEngineGetActivity;
} sysman;

void bypass_loader() {
  const zes::test::DriverTables tables;
  sysman = {tables.global.pfnInit,
            tables.driver.pfnGet,
            tables.device.pfnGet,
            tables.device.pfnGetProperties,
            tables.device.pfnEnumEngineGroups,
            tables.engine.pfnGetActivity};
}

const char* verdict(ze_result_t result) { return result == ZE_RESULT_SUCCESS ? "ok" : "failed"; }

ze_result_t read_device(zes_device_handle_t device) {
  zes_device_properties_t properties{.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  if (const auto result = sysman.properties(device, &properties)) return result;
  uint32_t count = 1;
  zes_engine_handle_t engine = nullptr;
  if (const auto result = sysman.engines(device, &count, &engine)) return result;
  zes_engine_stats_t stats{};
  return sysman.activity(engine, &stats);
}

void read_devices() {
  uint32_t count = 1;
  zes_driver_handle_t driver = nullptr;
  ze_result_t result = sysman.drivers(&count, &driver);
  zes_device_handle_t devices[8];
  count = std::size(devices);
  if (result == ZE_RESULT_SUCCESS) result = sysman.devices(driver, &count, devices);
  for (uint32_t i = 0; i < count && result == ZE_RESULT_SUCCESS; ++i) {
    result = read_device(devices[i]);
  }
  if (result == ZE_RESULT_SUCCESS) {
    std::printf("read %u devices\n", count);
  } else {
    std::printf("read failed\n");
  }
}

// Makes a call that fails, so that the driver has something to log.
void ask_for_unknown_function() {
  const zes::test::DriverTables tables;
  uint32_t count = 1;
  zes_driver_handle_t driver = nullptr;
  tables.driver.pfnGet(&count, &driver);
  void* function = nullptr;
  std::printf("unknown-function %s\n", verdict(tables.driver.pfnGetExtensionFunctionAddress(
                                           driver, "zesUnknown", &function)));
}

// Loaders differ in the results that they give when no driver has a core GPU; the count matters.
void count_core_drivers(bool with_init_drivers) {
  uint32_t count = 0;
  if (with_init_drivers) {
    ze_init_driver_type_desc_t wanted{.stype = ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC,
                                      .flags = ZE_INIT_DRIVER_TYPE_FLAG_GPU};
    zeInitDrivers(&count, nullptr, &wanted);
  } else if (zeInit(ZE_INIT_FLAG_GPU_ONLY) == ZE_RESULT_SUCCESS) {
    zeDriverGet(&count, nullptr);
  }
  std::printf("%u core drivers\n", count);
}

// What a library must leave alone, on one line.
void print_process_state() {
  using std::filesystem::directory_iterator;
  std::printf("threads %td, inherited descriptors",
              std::distance(directory_iterator{"/proc/self/task"}, {}));
  for (const auto& entry : directory_iterator{"/proc/self/fd"}) {
    const int fd = std::stoi(entry.path().filename());
    if (fcntl(fd, F_GETFD) == 0) std::printf(" %d", fd);
  }
  std::printf(", handlers");
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_DFL) {
      std::printf(" %d=%p", signal, reinterpret_cast<void*>(action.sa_handler));
    }
  }
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  std::printf(", descriptor limit %ju\n", uintmax_t{limit.rlim_cur});
}

bool take_step(std::string_view step) {
  if (step == "direct") {
    bypass_loader();
  } else if (step == "zesInit") {
    std::printf("zesInit %s\n", verdict(sysman.init(0)));
  } else if (step == "zeInit" || step == "zeInitDrivers") {
    count_core_drivers(step == "zeInitDrivers");
  } else if (step == "read") {
    read_devices();
  } else if (step == "read-at-exit") {
    std::atexit(read_devices);
  } else if (step == "unknown-function") {
    ask_for_unknown_function();
  } else if (step == "state") {
    print_process_state();
  } else {
    return false;
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    if (!take_step(argv[i])) {
      std::fprintf(stderr, "unknown step '%s'\n", argv[i]);
      return 2;
    }
  }
}
