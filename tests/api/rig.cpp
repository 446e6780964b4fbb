#include "api/rig.hpp"

#include <cstdlib>

namespace zes::test {

bool loader_mode_is(std::string_view mode) {
  const char* value = std::getenv("ZES_TEST_MODE");
  return mode == (value ? value : "alone");
}

void select_scenario() {
  setenv("ZE_ENABLE_ALT_DRIVERS", ZES_TEST_DRIVER, 1);
  setenv("ZES_SHIM_BACKEND", "mock:" ZES_TEST_SCENARIO, 1);
}

zes_driver_handle_t open_driver() {
  EXPECT_OK(zesInit(0));
  std::uint32_t count = 1;
  zes_driver_handle_t driver = nullptr;
  EXPECT_OK(zesDriverGet(&count, &driver));
  return driver;
}

template <typename Function, typename... Arguments>
void MockControl::call(const char* name, Arguments... arguments) const {
  const auto function = extension<Function>(driver_, name);
  ASSERT_NE(function, nullptr);
  EXPECT_EQ(function(arguments...), ZES_MOCK_OK)
      << name << ": " << extension<zes_mock_get_last_error_fn>(driver_, "zesMockGetLastError")();
}

void MockControl::use_manual_clock() const {
  call<zes_mock_use_manual_clock_fn>("zesMockUseManualClock");
}

void MockControl::advance(std::chrono::microseconds time) const {
  call<zes_mock_advance_clock_fn>("zesMockAdvanceClock", time.count());
}

void MockControl::set_load(std::uint32_t function, const char* engine, double percent) const {
  call<zes_mock_set_load_fn>("zesMockSetLoad", card_name, function, engine, percent);
}

void MockControl::set_vf_count(std::uint32_t vfs) const {
  call<zes_mock_set_vf_count_fn>("zesMockSetVfCount", card_name, vfs);
}

void MockControl::inject(zes_mock_fault_t fault, double ms) const {
  call<zes_mock_inject_fault_fn>("zesMockInjectFault", card_name, fault, ms);
}

void MockControl::clear(zes_mock_fault_t fault) const {
  call<zes_mock_clear_fault_fn>("zesMockClearFault", card_name, fault);
}

void MockControl::restore() const {
  for (const auto fault :
       {ZES_MOCK_FAULT_LOST, ZES_MOCK_FAULT_LUMPS, ZES_MOCK_FAULT_DENIED,
        ZES_MOCK_FAULT_NO_VF_COUNTERS, ZES_MOCK_FAULT_NO_COUNTERS,
        ZES_MOCK_FAULT_OUT_OF_DESCRIPTORS, ZES_MOCK_FAULT_ASLEEP, ZES_MOCK_FAULT_UNOBSERVED}) {
    clear(fault);
  }
  set_vf_count(card_vfs);
  for (const char* engine : {"rcs0", "bcs0", "vcs0", "vcs1", "vecs0", "ccs0"}) {
    for (std::uint32_t function = 0; function <= card_vfs; ++function) {
      set_load(function, engine, 0);
    }
  }
}

zes_engine_stats_t activity(zes_engine_handle_t engine) {
  zes_engine_stats_t stats{};
  EXPECT_OK(zesEngineGetActivity(engine, &stats));
  return stats;
}

void Rig::SetUp() {
  ASSERT_NE(driver, nullptr);
  mock.use_manual_clock();
  devices = list(zesDeviceGet, driver);
  ASSERT_EQ(devices.size(), device_count);
  card = devices[card_device];
  engines = list(zesDeviceEnumEngineGroups, card);
  ASSERT_EQ(engines.size(), card_handles);
  vfs = list(zesDeviceEnumEnabledVFExp, card);
  ASSERT_EQ(vfs.size(), card_vfs);

  // N6: after an idle second, nothing that an earlier test did is left to report.
  busy_us(all_engines, 1s);
}

std::vector<double> Rig::busy_us(std::uint32_t engine, std::chrono::microseconds time) const {
  const auto before = by_function(engine);
  mock.advance(time);
  const auto after = by_function(engine);
  std::vector<double> busy;
  for (std::size_t i = 0; i < after.size(); ++i) {
    EXPECT_EQ(after[i].timestamp - before.at(i).timestamp, time.count()) << "N1, function " << i;
    busy.push_back(static_cast<double>(after[i].activeTime - before[i].activeTime));
  }
  return busy;
}

}  // namespace zes::test
