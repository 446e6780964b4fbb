#include "api/canary.hpp"
#include "api/rig.hpp"

namespace zes::test {
namespace {

std::vector<zes_vf_util_engine_exp2_t> engine_rows(zes_vf_handle_t vf) {
  return list(zesVFManagementGetVFEngineUtilizationExp2, vf);
}

using Vfs = Rig;

TEST_F(Vfs, CapabilitiesTellNumberAddressAndQuota) {
  for (std::uint32_t number = 1; number <= card_vfs; ++number) {
    Chained<zes_vf_exp2_capabilities_t> found{ZES_STRUCTURE_TYPE_VF_EXP2_CAPABILITIES};
    ASSERT_OK(zesVFManagementGetVFCapabilitiesExp2(vfs[number - 1], found.get()));
    EXPECT_EQ(found->vfID, number);
    EXPECT_THAT(found->address, testing::FieldsAre(0, 3, 0, number));
    EXPECT_EQ(found->vfDeviceMemSize, number == 2 ? 6ULL << 30 : 0);
  }
}

TEST_F(Vfs, MemoryUseIsUnsupportedWhereItIsNotKnownN9) {
  const auto rows = list(zesVFManagementGetVFMemoryUtilizationExp2, vfs[1]);
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0].vfMemLocation, ZES_MEM_LOC_DEVICE);
  EXPECT_EQ(rows[0].vfMemUtilized, 5ULL << 30);

  std::uint32_t count = 0;
  EXPECT_EQ(zesVFManagementGetVFMemoryUtilizationExp2(vfs[0], &count, nullptr),
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
}

TEST_F(Vfs, EngineRowsEqualTheVfsIndexInActivityExtN1) {
  mock.set_load(1, "rcs0", 10);
  mock.set_load(2, "vcs1", 20);
  mock.set_load(3, "ccs0", 30);
  mock.advance(1s);
  for (std::uint32_t number = 1; number <= card_vfs; ++number) {
    const auto rows = engine_rows(vfs[number - 1]);
    ASSERT_EQ(rows.size(), card_engines);
    for (std::uint32_t engine = 0; engine < card_engines; ++engine) {
      zes_engine_properties_t properties{.stype = ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES};
      ASSERT_OK(zesEngineGetProperties(engines[engine], &properties));
      const auto stats = by_function(engine).at(number);
      EXPECT_EQ(rows[engine].vfEngineType, properties.type);
      EXPECT_EQ(rows[engine].activeCounterValue, stats.activeTime);
      EXPECT_EQ(rows[engine].samplingCounterValue, stats.timestamp);
    }
  }
}

TEST_F(Vfs, ADisabledOneReadsAsIdleAndHasNoCapabilities) {
  mock.set_load(3, "ccs0", 50);
  mock.advance(1s);
  const auto before = engine_rows(vfs[2]).at(ccs0);
  mock.set_vf_count(2);
  mock.advance(1s);
  const auto after = engine_rows(vfs[2]).at(ccs0);
  EXPECT_EQ(after.activeCounterValue, before.activeCounterValue);
  EXPECT_EQ(after.samplingCounterValue, before.samplingCounterValue + 1'000'000);

  zes_vf_exp2_capabilities_t capabilities{.stype = ZES_STRUCTURE_TYPE_VF_EXP2_CAPABILITIES};
  EXPECT_EQ(zesVFManagementGetVFCapabilitiesExp2(vfs[2], &capabilities),
            ZE_RESULT_ERROR_NOT_AVAILABLE);
  EXPECT_THAT(list(zesDeviceEnumEnabledVFExp, card), testing::ElementsAre(vfs[0], vfs[1]));
}

TEST_F(Vfs, KeepHandleAndSumsThroughDisableAndEnable) {
  mock.set_load(3, "ccs0", 50);
  mock.advance(1s);
  const auto before = engine_rows(vfs[2]).at(ccs0);
  mock.set_vf_count(0);
  busy_us(ccs0, 1s);
  mock.set_vf_count(63);

  auto enabled = list(zesDeviceEnumEnabledVFExp, card);
  EXPECT_EQ(enabled.size(), 63);
  enabled.resize(card_vfs);
  EXPECT_EQ(enabled, vfs);
  EXPECT_EQ(engine_rows(vfs[2]).at(ccs0).activeCounterValue, before.activeCounterValue);
  mock.advance(1s);
  const auto busy = engine_rows(vfs[2]).at(ccs0).activeCounterValue - before.activeCounterValue;
  EXPECT_NEAR(static_cast<double>(busy), 500'000, 2);
}

}  // namespace
}  // namespace zes::test
