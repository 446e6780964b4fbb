// The tables that the driver fills for the loader.
#include <cstdlib>
#include <map>
#include <set>
#include <sstream>

#include <level_zero/ze_ddi.h>
#include <level_zero/zet_ddi.h>

#include "api/canary.hpp"
#include "api/driver_tables.hpp"
#include "api/rig.hpp"
#include "support/process.hpp"

namespace zes::test {
namespace {

// A table is an array of function pointers. Under Linux's calling conventions a function ignores
// extra arguments, so one type serves to call them all.
using Entry = ze_result_t (*)(void*, void*, void*, void*, void*, void*, void*);

// The number of entries in each table, by getter.
const std::map<std::string, std::size_t> table_sizes{
#define TABLE(getter, type) {#getter, sizeof(type) / sizeof(Entry)},
#include "tables.inc"
#undef TABLE
};

ze_result_t get_table(const std::string& getter, std::uint32_t version, Entry* table) {
  const auto call =
      reinterpret_cast<ze_result_t (*)(std::uint32_t, Entry*)>(driver_symbol(getter.c_str()));
  return call(version, table);
}

// Tables grow at the end: {minor version, entries before it}, from the headers of those versions.
std::size_t entries_at(const std::string& getter, std::uint32_t minor) {
  static const std::map<std::string, std::map<std::uint32_t, std::size_t>> growth{
      {"zeGetGlobalProcAddrTable", {{10, 1}}},
      {"zesGetDeviceProcAddrTable", {{4, 25}, {5, 29}, {7, 36}}},
      {"zesGetDeviceExpProcAddrTable", {{10, 2}}},
      {"zesGetDriverProcAddrTable", {{1, 1}, {5, 2}, {8, 3}}},
      {"zesGetEngineProcAddrTable", {{7, 2}}},
      {"zesGetFabricPortProcAddrTable", {{7, 6}}},
      {"zesGetFirmwareProcAddrTable", {{8, 2}, {9, 3}}},
      {"zesGetVFManagementExpProcAddrTable", {{10, 5}, {12, 8}}},
  };
  if (const auto steps = growth.find(getter); steps != growth.end()) {
    const auto next = steps->second.upper_bound(minor);
    if (next != steps->second.end()) return next->second;
  }
  return table_sizes.at(getter);
}

std::set<std::string> exports_of(const char* library) {
  const Outcome nm = run({ZES_TEST_NM, "-D", "--defined-only", "-j", library});
  EXPECT_EQ(nm.status, 0) << nm.err;
  std::set<std::string> exported;
  std::istringstream lines{nm.out};
  for (std::string name; lines >> name;) exported.insert(name);
  return exported;
}

// The loader exports a getter for each that it asks of drivers, and one for its own tracing.
std::set<std::string> getters_of_newest_loader() {
  auto getters = exports_of(ZES_TEST_NEWEST_LOADER);
  std::erase_if(getters, [](const std::string& name) {
    return !name.ends_with("ProcAddrTable") || name.starts_with("zel");
  });
  return getters;
}

TEST(NewestLoader, ItsGettersAreAllThatIsExported) {
  const auto getters = getters_of_newest_loader();
  EXPECT_GE(getters.size(), 76);
  EXPECT_EQ(exports_of(ZES_TEST_DRIVER), getters);
}

// Loaders treat that as they do a missing getter.
TEST(NewestLoader, TablesNewerThanOurHeadersSucceedAndFillNothing) {
  for (const auto& getter : getters_of_newest_loader()) {
    if (table_sizes.contains(getter)) continue;
    SCOPED_TRACE(getter);
    Guarded<Entry> table{0};
    EXPECT_OK(get_table(getter, ZE_MAKE_VERSION(1, 18), table.get()));
  }
}

// Some loaders export copies of their own. An import would bind to those, and they to an export.
TEST(DynamicSymbols, NoneIsOfFmtOrSpdlog) {
  for (const char* file : {ZES_TEST_DRIVER, ZES_TEST_TOP}) {
    const Outcome nm = run({ZES_TEST_NM, "-D", "--demangle", file});
    ASSERT_EQ(nm.status, 0) << nm.err;
    EXPECT_THAT(nm.out, testing::Not(testing::ContainsRegex("fmt::|spdlog::"))) << file;
  }
}

TEST(Tables, NoneIsWrittenPastItsEndAtAnyMinorVersion) {
  for (const auto& [getter, size] : table_sizes) {
    for (std::uint32_t minor = 0; minor <= 30; ++minor) {
      SCOPED_TRACE(getter + " at 1." + std::to_string(minor));
      const std::size_t room = size + 8;
      Guarded<Entry> table{room};
      ASSERT_OK(get_table(getter, ZE_MAKE_VERSION(1, minor), table.get()));
      for (std::size_t i = entries_at(getter, minor); i < room; ++i) {
        EXPECT_TRUE(untouched(table[i])) << "entry " << i;
      }
    }
  }
}

TEST(Tables, GettersRefuseAnotherMajorVersionAndANullTable) {
  for (const auto& [getter, size] : table_sizes) {
    SCOPED_TRACE(getter);
    Guarded<Entry> table{0};
    EXPECT_EQ(get_table(getter, ZE_MAKE_VERSION(2, 0), table.get()),
              ZE_RESULT_ERROR_UNSUPPORTED_VERSION);
    EXPECT_EQ(get_table(getter, ZE_API_VERSION_1_12, nullptr),
              ZE_RESULT_ERROR_INVALID_NULL_POINTER);
  }
}

class Entries : public testing::Test {
 protected:
  void SetUp() override {
    setenv("ZES_SHIM_BACKEND", "mock:" ZES_TEST_SCENARIO, 1);
    ASSERT_OK(tables.global.pfnInit(0));
    std::uint32_t count = 1;
    ASSERT_OK(tables.driver.pfnGet(&count, &driver));
    ASSERT_OK(tables.device.pfnGet(driver, &count, &device));
  }

  // Calls `check` with each Sysman entry that takes a handle.
  void for_each_entry(const auto& check) {
    for (const auto& [getter, size] : table_sizes) {
      if (!getter.starts_with("zes")) continue;
      std::vector<Entry> table(size);
      ASSERT_OK(get_table(getter, ZE_API_VERSION_1_12, table.data()));
      for (std::size_t i = 0; i < entries_at(getter, 12); ++i) {
        SCOPED_TRACE(getter + ", entry " + std::to_string(i));
        ASSERT_NE(table[i], nullptr);
        if (!is_among(table[i], tables.global.pfnInit, tables.driver.pfnGet)) check(table[i]);
      }
    }
  }

  static bool is_among(Entry entry, auto... functions) {
    return ((reinterpret_cast<void*>(entry) == reinterpret_cast<void*>(functions)) || ...);
  }

  bool reads_a_sensor(Entry entry) const {
    const auto clock = fetch_table<zes_frequency_dditable_t>("zesGetFrequencyProcAddrTable");
    const auto memory = fetch_table<zes_memory_dditable_t>("zesGetMemoryProcAddrTable");
    const auto power = fetch_table<zes_power_dditable_t>("zesGetPowerProcAddrTable");
    const auto heat = fetch_table<zes_temperature_dditable_t>("zesGetTemperatureProcAddrTable");
    const auto fan = fetch_table<zes_fan_dditable_t>("zesGetFanProcAddrTable");
    const auto& d = tables.device;
    return is_among(entry, d.pfnEnumFrequencyDomains, d.pfnEnumMemoryModules, d.pfnEnumPowerDomains,
                    d.pfnEnumTemperatureSensors, clock.pfnGetProperties, clock.pfnGetState,
                    memory.pfnGetProperties, memory.pfnGetState, power.pfnGetProperties,
                    power.pfnGetEnergyCounter, heat.pfnGetProperties, heat.pfnGetState,
                    d.pfnEnumFans, fan.pfnGetProperties, fan.pfnGetState);
  }

  bool reads_a_setting(Entry entry) const {
    const auto clock = fetch_table<zes_frequency_dditable_t>("zesGetFrequencyProcAddrTable");
    const auto power = fetch_table<zes_power_dditable_t>("zesGetPowerProcAddrTable");
    const auto turns = fetch_table<zes_scheduler_dditable_t>("zesGetSchedulerProcAddrTable");
    const auto& d = tables.device;
    return is_among(entry, d.pfnGetState, d.pfnPciGetState, d.pfnPciGetBars, d.pfnEnumSchedulers,
                    d.pfnGetCardPowerDomain, clock.pfnGetRange, clock.pfnGetAvailableClocks,
                    power.pfnGetLimits, power.pfnGetLimitsExt, turns.pfnGetProperties,
                    turns.pfnGetCurrentMode, turns.pfnGetTimesliceModeProperties,
                    turns.pfnGetTimeoutModeProperties);
  }

  bool is_implemented(Entry entry) const {
    if (reads_a_sensor(entry) || reads_a_setting(entry)) return true;
    const auto driver_exp = fetch_table<zes_driver_exp_dditable_t>("zesGetDriverExpProcAddrTable");
    const auto vf =
        fetch_table<zes_vf_management_exp_dditable_t>("zesGetVFManagementExpProcAddrTable");
    return is_among(entry, tables.driver.pfnGetExtensionProperties,
                    tables.driver.pfnGetExtensionFunctionAddress, driver_exp.pfnGetDeviceByUuidExp,
                    tables.device.pfnGet, tables.device.pfnProcessesGetState,
                    tables.device.pfnGetProperties, tables.device.pfnPciGetProperties,
                    tables.device.pfnEnumEngineGroups, device_exp.pfnGetSubDevicePropertiesExp,
                    device_exp.pfnEnumEnabledVFExp, tables.engine.pfnGetProperties,
                    tables.engine.pfnGetActivity, tables.engine.pfnGetActivityExt,
                    vf.pfnGetVFCapabilitiesExp2, vf.pfnGetVFMemoryUtilizationExp2,
                    vf.pfnGetVFEngineUtilizationExp2);
  }

  bool enumerates_what_we_lack(Entry entry) const {
    const auto& d = tables.device;
    return is_among(entry, d.pfnEnumDiagnosticTestSuites, d.pfnEnumFabricPorts, d.pfnEnumFirmwares,
                    d.pfnEnumLeds, d.pfnEnumOverclockDomains, d.pfnEnumPerformanceFactorDomains,
                    d.pfnEnumPsus, d.pfnEnumRasErrorSets, d.pfnEnumStandbyDomains,
                    device_exp.pfnEnumActiveVFExp);
  }

  DriverTables tables;
  zes_device_exp_dditable_t device_exp =
      fetch_table<zes_device_exp_dditable_t>("zesGetDeviceExpProcAddrTable");
  zes_driver_handle_t driver = nullptr;
  zes_device_handle_t device = nullptr;
};

TEST_F(Entries, EachIsThereAndRefusesANullHandle) {
  for_each_entry([](Entry entry) {
    Guarded<std::uint64_t> spare;
    void* out = spare.get();
    EXPECT_EQ(entry(nullptr, out, out, out, out, out, out), ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
  });
}

// A stub cannot tell one kind of handle from another, so a device's stands in for all.
TEST_F(Entries, StubsEnumerateNothingAndSupportNothing) {
  for_each_entry([&](Entry entry) {
    if (is_implemented(entry)) return;
    Guarded<std::uint32_t> count;
    Guarded<std::uint64_t> spare;
    void* out = spare.get();
    const auto result = entry(device, count.get(), out, out, out, out, out);
    if (enumerates_what_we_lack(entry)) {
      EXPECT_OK(result);
      EXPECT_EQ(*count, 0);
    } else {
      EXPECT_EQ(result, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
      EXPECT_TRUE(untouched(*count));
    }
    EXPECT_TRUE(untouched(*spare));
  });
}

// Through the loader these cases never reach the driver.
TEST_F(Entries, DriverGetInEveryCountCase) {
  for (const std::uint32_t asked : {0, 1, 2}) {
    std::uint32_t count = asked;
    EXPECT_OK(tables.driver.pfnGet(&count, nullptr));
    EXPECT_EQ(count, 1);
    Guarded<zes_driver_handle_t> handles{std::min(asked, 1U)};
    count = asked;
    EXPECT_OK(tables.driver.pfnGet(&count, handles.get()));
    EXPECT_EQ(count, 1);
    EXPECT_EQ(*handles == driver, asked > 0);
  }
  EXPECT_EQ(tables.driver.pfnGet(nullptr, nullptr), ZE_RESULT_ERROR_INVALID_NULL_POINTER);
}

TEST_F(Entries, InitTakesFlagsZeroAndOneOnly) {
  EXPECT_OK(tables.global.pfnInit(1));
  EXPECT_EQ(tables.global.pfnInit(2), ZE_RESULT_ERROR_INVALID_ENUMERATION);
}

}  // namespace
}  // namespace zes::test
