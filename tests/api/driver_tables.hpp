#pragma once

#include <dlfcn.h>

#include <level_zero/zes_ddi.h>

// The built driver, with no loader in between.
namespace zes::test {

inline void* driver_symbol(const char* name) {
  static void* const library = dlopen(ZES_TEST_DRIVER, RTLD_NOW);
  return library ? dlsym(library, name) : nullptr;
}

template <typename Table>
Table fetch_table(const char* getter) {
  Table table{};
  reinterpret_cast<ze_result_t (*)(ze_api_version_t, Table*)>(driver_symbol(getter))(
      ZE_API_VERSION_1_12, &table);
  return table;
}

struct DriverTables {
  zes_global_dditable_t global = fetch_table<zes_global_dditable_t>("zesGetGlobalProcAddrTable");
  zes_driver_dditable_t driver = fetch_table<zes_driver_dditable_t>("zesGetDriverProcAddrTable");
  zes_device_dditable_t device = fetch_table<zes_device_dditable_t>("zesGetDeviceProcAddrTable");
  zes_engine_dditable_t engine = fetch_table<zes_engine_dditable_t>("zesGetEngineProcAddrTable");
};

}  // namespace zes::test
