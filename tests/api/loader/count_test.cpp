// Every count case of every count-then-fill call. Arrays arrive uninitialised, as they do in the
// specification's examples.
#include "api/canary.hpp"
#include "api/rig.hpp"

namespace zes::test {
namespace {

template <typename T>
void expect_filled(Guarded<T>& array, std::uint32_t filled, std::uint32_t size) {
  for (std::uint32_t i = 0; i < size; ++i) {
    EXPECT_EQ(untouched(array[i]), i >= filled) << "element " << i;
    if constexpr (requires { array[i].pNext; }) {
      EXPECT_TRUE(untouched(array[i].stype) && untouched(array[i].pNext)) << "element " << i;
    }
  }
}

template <typename Handle, typename T>
void expect_count_cases(ze_result_t (*call)(Handle, std::uint32_t*, T*), Handle handle,
                        std::uint32_t total) {
  const std::uint32_t room = total + 2;
  for (const std::uint32_t asked : {0U, 1U, room}) {
    std::uint32_t count = asked;
    EXPECT_OK(call(handle, &count, nullptr));
    EXPECT_EQ(count, total) << "null array, count " << asked;
  }
  for (std::uint32_t asked = 0; asked <= room; ++asked) {
    SCOPED_TRACE(testing::Message{} << "count " << asked << " of " << total);
    Guarded<T> array{room};
    Guarded<std::uint32_t> count;
    *count = asked;
    EXPECT_OK(call(handle, count.get(), array.get()));
    EXPECT_EQ(*count, asked == 0 ? total : std::min(asked, total));
    // When it intercepts, the loader itself wraps as many handles as the count that came back.
    if (asked == 0 && std::is_pointer_v<T> && loader_mode_is("intercept")) continue;
    expect_filled(array, std::min(asked, total), room);
  }
  Guarded<T> array{room};
  EXPECT_EQ(call(handle, nullptr, array.get()), ZE_RESULT_ERROR_INVALID_NULL_POINTER);
  EXPECT_EQ(call(handle, nullptr, nullptr), ZE_RESULT_ERROR_INVALID_NULL_POINTER);
  expect_filled(array, 0, room);
}

using Counts = Rig;

TEST_F(Counts, DriverGetExtensionProperties) {
  const auto total = list(zesDriverGetExtensionProperties, driver).size();
  ASSERT_GE(total, 2);
  expect_count_cases(zesDriverGetExtensionProperties, driver, static_cast<std::uint32_t>(total));
}

TEST_F(Counts, DeviceGet) { expect_count_cases(zesDeviceGet, driver, device_count); }

TEST_F(Counts, DeviceGetSubDeviceProperties) {
  expect_count_cases(zesDeviceGetSubDevicePropertiesExp, devices[tiled_device], 2);
  expect_count_cases(zesDeviceGetSubDevicePropertiesExp, card, 0);
}

TEST_F(Counts, DeviceEnumEngineGroups) {
  expect_count_cases(zesDeviceEnumEngineGroups, card, card_handles);
}

TEST_F(Counts, EngineGetActivityExtIsEnabledVfsPlusOneN2) {
  for (const std::uint32_t enabled : {card_vfs, 0U, 63U}) {
    mock.set_vf_count(enabled);
    expect_count_cases(zesEngineGetActivityExt, engines[ccs0], enabled + 1);
    expect_count_cases(zesEngineGetActivityExt, engines[media_all], enabled + 1);
  }
}

TEST_F(Counts, DeviceEnumEnabledVf) {
  expect_count_cases(zesDeviceEnumEnabledVFExp, card, card_vfs);
  expect_count_cases(zesDeviceEnumEnabledVFExp, devices[small_device], 0);
}

TEST_F(Counts, VfEngineUtilization) {
  expect_count_cases(zesVFManagementGetVFEngineUtilizationExp2, vfs[1], card_engines);
}

TEST_F(Counts, VfMemoryUtilization) {
  expect_count_cases(zesVFManagementGetVFMemoryUtilizationExp2, vfs[1], 1);
}

TEST_F(Counts, DeviceEnumSensors) {
  expect_count_cases(zesDeviceEnumFrequencyDomains, card, 2);
  expect_count_cases(zesDeviceEnumMemoryModules, devices[tiled_device], 2);
  expect_count_cases(zesDeviceEnumMemoryModules, devices[small_device], 0);
  expect_count_cases(zesDeviceEnumPowerDomains, card, 1);
  expect_count_cases(zesDeviceEnumPowerDomains, devices[small_device], 0);
  expect_count_cases(zesDeviceEnumTemperatureSensors, card, 2);
  expect_count_cases(zesDeviceEnumTemperatureSensors, devices[small_device], 0);
}

TEST_F(Counts, DeviceEnumOfWhatWeLack) { expect_count_cases(zesDeviceEnumLeds, card, 0); }

}  // namespace
}  // namespace zes::test
