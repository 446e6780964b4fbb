#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <level_zero/zes_api.h>
#include <zes/mock.h>

#define ASSERT_OK(call) ASSERT_EQ(call, ZE_RESULT_SUCCESS)
#define EXPECT_OK(call) EXPECT_EQ(call, ZE_RESULT_SUCCESS)

namespace zes::test {

using namespace std::chrono_literals;

// The devices of scenario.toml. Tests steer `card`, which has three VFs.
enum DeviceIndex : std::uint32_t { small_device, card_device, tiled_device, device_count };
inline constexpr const char* card_name = "0000:03:00.0";
inline constexpr zes_pci_address_t card_address{0, 3, 0, 0};
inline constexpr zes_pci_address_t tiled_address{0x102, 0x9a, 0, 0};
inline constexpr std::uint32_t card_vfs = 3;
inline constexpr std::uint32_t card_processes = 3;

// The card's engine handles, in order.
enum EngineIndex : std::uint32_t {
  rcs0,
  bcs0,
  vcs0,
  vcs1,
  vecs0,
  ccs0,
  render_all,
  copy_all,
  compute_all,
  media_all,
  all_engines,
  card_handles,
};
inline constexpr std::uint32_t card_engines = ccs0 + 1;

// Whether ctest runs this program with the loader in `mode`: "alone", "intercept" or "validation".
bool loader_mode_is(std::string_view mode);

// Makes the next zesInit load our driver alone, on scenario.toml.
void select_scenario();

// zesInit, then the only driver.
zes_driver_handle_t open_driver();

// Asks for the count, then fills.
template <typename Handle, typename T>
std::vector<T> list(ze_result_t (*call)(Handle, std::uint32_t*, T*), Handle handle) {
  std::uint32_t count = 0;
  EXPECT_OK(call(handle, &count, nullptr));
  std::vector<T> items(count);
  EXPECT_OK(call(handle, &count, items.data()));
  items.resize(count);
  return items;
}

template <typename Function>
Function extension(zes_driver_handle_t driver, const char* name) {
  void* address = nullptr;
  EXPECT_OK(zesDriverGetExtensionFunctionAddress(driver, name, &address)) << name;
  return reinterpret_cast<Function>(address);
}

// mock.h, aimed at the card. A call that the mock refuses fails the test.
class MockControl {
 public:
  explicit MockControl(zes_driver_handle_t driver) : driver_{driver} {}

  void use_manual_clock() const;
  void advance(std::chrono::microseconds time) const;
  void set_load(std::uint32_t function, const char* engine, double percent) const;
  void set_vf_count(std::uint32_t vfs) const;
  void inject(zes_mock_fault_t fault, double ms = 0) const;
  void clear(zes_mock_fault_t fault) const;

  // Puts the card back as the scenario has it.
  void restore() const;

 private:
  template <typename Function, typename... Arguments>
  void call(const char* name, Arguments... arguments) const;

  zes_driver_handle_t driver_;
};

zes_engine_stats_t activity(zes_engine_handle_t engine);

// The driver lives as long as the process, so each test finds the card idle and on the manual
// clock, but with counters that earlier tests have moved.
class Rig : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override { mock.restore(); }

  std::vector<zes_engine_stats_t> by_function(std::uint32_t engine) const {
    return list(zesEngineGetActivityExt, engines[engine]);
  }

  // Lets `time` pass, and gives the microseconds that each function was busy in it.
  std::vector<double> busy_us(std::uint32_t engine, std::chrono::microseconds time) const;

  zes_driver_handle_t driver = (select_scenario(), open_driver());
  MockControl mock{driver};
  std::vector<zes_device_handle_t> devices;
  zes_device_handle_t card = nullptr;
  std::vector<zes_engine_handle_t> engines;
  std::vector<zes_vf_handle_t> vfs;  // VF 1 first
};

// Matches busy times to the microsecond that rounding may take from either end of an interval.
inline auto are_about(const std::vector<double>& expected_us) {
  return testing::Pointwise(testing::DoubleNear(2), expected_us);
}

}  // namespace zes::test
