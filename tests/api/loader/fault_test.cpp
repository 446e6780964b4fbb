// N9: what cannot be measured is an error with a reason, never 0.
#include <zes/shim.h>

#include "api/canary.hpp"
#include "api/rig.hpp"

namespace zes::test {
namespace {

class Faults : public Rig {
 protected:
  void expect_explained(zes_shim_topic_t topic, ze_result_t result) {
    zes_shim_status_t status{.size = sizeof status};
    const auto explain = extension<zes_shim_explain_fn>(driver, "zesShimExplain");
    ASSERT_OK(explain(&card_address, topic, 0, &status));
    EXPECT_EQ(status.result, result);
    EXPECT_EQ(status.reason[0] == '\0', result == ZE_RESULT_SUCCESS) << status.reason;
  }

  void expect_total(ze_result_t result) {
    Guarded<zes_engine_stats_t> stats;
    EXPECT_EQ(zesEngineGetActivity(engines[ccs0], stats.get()), result);
    EXPECT_EQ(untouched(*stats), result != ZE_RESULT_SUCCESS);
    expect_explained(ZES_SHIM_TOPIC_ENGINE_ACTIVITY, result);
  }

  void expect_per_vf(ze_result_t result) {
    std::uint32_t count = 1;
    Guarded<zes_engine_stats_t> stats;
    EXPECT_EQ(zesEngineGetActivityExt(engines[ccs0], &count, stats.get()), result);
    EXPECT_EQ(untouched(*stats), result != ZE_RESULT_SUCCESS);
    count = 1;
    Guarded<zes_vf_util_engine_exp2_t> row;
    EXPECT_EQ(zesVFManagementGetVFEngineUtilizationExp2(vfs[0], &count, row.get()), result);
    EXPECT_EQ(untouched(*row), result != ZE_RESULT_SUCCESS);
    expect_explained(ZES_SHIM_TOPIC_VF_ACTIVITY, result);
  }

  void expect_failure_until_cleared(zes_mock_fault_t fault, ze_result_t result) {
    mock.set_load(1, "ccs0", 30);
    mock.inject(fault);
    expect_total(result);
    expect_per_vf(result);
    activity(list(zesDeviceEnumEngineGroups, devices[small_device]).at(0));

    mock.clear(fault);
    expect_total(ZE_RESULT_SUCCESS);
    expect_per_vf(ZE_RESULT_SUCCESS);
    EXPECT_THAT(busy_us(ccs0, 1s), are_about({0, 300'000, 0, 0}));
  }
};

TEST_F(Faults, NoPermission) {
  expect_failure_until_cleared(ZES_MOCK_FAULT_DENIED, ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS);
}

TEST_F(Faults, DeviceLost) {
  expect_failure_until_cleared(ZES_MOCK_FAULT_LOST, ZE_RESULT_ERROR_DEVICE_LOST);
  EXPECT_EQ(list(zesDeviceGet, driver), devices);
}

TEST_F(Faults, NoCounters) {
  expect_failure_until_cleared(ZES_MOCK_FAULT_NO_COUNTERS, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
}

TEST_F(Faults, OutOfDescriptors) {
  expect_failure_until_cleared(ZES_MOCK_FAULT_OUT_OF_DESCRIPTORS,
                               ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE);
}

TEST_F(Faults, EnumerationAndPropertiesNeedNoPermission) {
  mock.inject(ZES_MOCK_FAULT_DENIED);
  EXPECT_EQ(list(zesDeviceEnumEngineGroups, card), engines);
  EXPECT_EQ(list(zesDeviceEnumEnabledVFExp, card), vfs);
  zes_engine_ext_properties_t extension{.stype = ZES_STRUCTURE_TYPE_ENGINE_EXT_PROPERTIES};
  zes_engine_properties_t properties{ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES, &extension};
  EXPECT_OK(zesEngineGetProperties(engines[ccs0], &properties));
  EXPECT_EQ(extension.countOfVirtualFunctionInstance, card_vfs);
  zes_vf_exp2_capabilities_t capabilities{.stype = ZES_STRUCTURE_TYPE_VF_EXP2_CAPABILITIES};
  EXPECT_OK(zesVFManagementGetVFCapabilitiesExp2(vfs[0], &capabilities));
}

TEST_F(Faults, WithNoVfCountersThePerVfCallsAndTheirCountsAreUnsupported) {
  mock.inject(ZES_MOCK_FAULT_NO_VF_COUNTERS);
  expect_per_vf(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  std::uint32_t count = 0;
  EXPECT_EQ(zesEngineGetActivityExt(engines[ccs0], &count, nullptr),
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  EXPECT_EQ(zesVFManagementGetVFEngineUtilizationExp2(vfs[0], &count, nullptr),
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
}

TEST_F(Faults, WithNoVfCountersTheTotalStillCountsEveryFunction) {
  mock.set_load(0, "ccs0", 10);
  mock.set_load(2, "ccs0", 30);
  mock.inject(ZES_MOCK_FAULT_NO_VF_COUNTERS);
  const auto before = activity(engines[ccs0]);
  mock.advance(1s);
  EXPECT_NEAR(static_cast<double>(activity(engines[ccs0]).activeTime - before.activeTime), 400'000,
              2);

  mock.set_vf_count(0);
  EXPECT_THAT(busy_us(ccs0, 1s), are_about({100'000}));
}

}  // namespace
}  // namespace zes::test
