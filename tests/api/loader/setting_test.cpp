// Limits, ranges, fans, schedulers, the link and the state. scenario.toml has the values.
#include "api/canary.hpp"
#include "api/rig.hpp"

namespace zes::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

using Settings = Rig;

TEST_F(Settings, PowerLimitsAreInMilliwattsAndEachIsOptional) {
  auto* meter = list(zesDeviceEnumPowerDomains, card).at(0);
  Guarded<zes_power_sustained_limit_t> sustained;
  Guarded<zes_power_burst_limit_t> burst;
  Guarded<zes_power_peak_limit_t> peak;
  ASSERT_OK(zesPowerGetLimits(meter, sustained.get(), nullptr, nullptr));
  ASSERT_OK(zesPowerGetLimits(meter, nullptr, burst.get(), peak.get()));
  EXPECT_THAT(*sustained, FieldsAre(1, 190'500, 1000));
  EXPECT_THAT(*burst, FieldsAre(0, 0));
  EXPECT_THAT(*peak, FieldsAre(380'000, -1));

  std::vector<std::tuple<int, int, int, int>> rows;
  for (const auto& limit : list(zesPowerGetLimitsExt, meter)) {
    rows.emplace_back(limit.level, limit.enabled, limit.limit, limit.interval);
    EXPECT_EQ(limit.limitUnit, ZES_LIMIT_UNIT_POWER);
    EXPECT_TRUE(limit.limitValueLocked && limit.intervalValueLocked && limit.enabledStateLocked);
  }
  EXPECT_THAT(rows, ElementsAre(FieldsAre(ZES_POWER_LEVEL_SUSTAINED, 1, 190'500, 1000),
                                FieldsAre(ZES_POWER_LEVEL_BURST, 0, 0, -1),
                                FieldsAre(ZES_POWER_LEVEL_PEAK, 1, 380'000, -1)));
}

TEST_F(Settings, TheCardsOwnMeterHasAHandleOfItsOwn) {
  zes_pwr_handle_t meter = nullptr;
  ASSERT_OK(zesDeviceGetCardPowerDomain(card, &meter));
  EXPECT_EQ(meter, list(zesDeviceEnumPowerDomains, card).at(0));
  EXPECT_EQ(zesDeviceGetCardPowerDomain(devices[small_device], &meter),
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
}

TEST_F(Settings, EachClockHasItsRangeAndItsSteps) {
  const auto clocks = list(zesDeviceEnumFrequencyDomains, card);
  Guarded<zes_freq_range_t> range;
  ASSERT_OK(zesFrequencyGetRange(clocks.at(0), range.get()));
  EXPECT_THAT(*range, FieldsAre(600, 2000));
  ASSERT_OK(zesFrequencyGetRange(clocks.at(1), range.get()));
  EXPECT_THAT(*range, FieldsAre(300, 1500));

  const auto steps = list(zesFrequencyGetAvailableClocks, clocks[0]);
  ASSERT_EQ(steps.size(), 41);
  EXPECT_EQ(std::tuple(steps[0], steps[1], steps[40]), std::tuple(400, 450, 2400));
  auto* steady = list(zesDeviceEnumFrequencyDomains, devices[small_device]).at(0);
  EXPECT_THAT(list(zesFrequencyGetAvailableClocks, steady), ElementsAre(800));
}

TEST_F(Settings, AFanTellsItsTurnsButNoPercent) {
  auto* fan = list(zesDeviceEnumFans, card).at(0);
  Chained<zes_fan_properties_t> properties{ZES_STRUCTURE_TYPE_FAN_PROPERTIES};
  ASSERT_OK(zesFanGetProperties(fan, properties.get()));
  EXPECT_EQ(properties->supportedUnits, 1U << ZES_FAN_SPEED_UNITS_RPM);
  EXPECT_EQ(std::pair(properties->maxRPM, properties->maxPoints), std::pair(-1, -1));

  for (const char* engine : {"rcs0", "bcs0", "ccs0"}) mock.set_load(1, engine, 100);
  Guarded<std::int32_t> speed;
  EXPECT_EQ(zesFanGetState(fan, ZES_FAN_SPEED_UNITS_PERCENT, speed.get()),
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  ASSERT_OK(zesFanGetState(fan, ZES_FAN_SPEED_UNITS_RPM, speed.get()));
  EXPECT_EQ(*speed, 2000);
  EXPECT_TRUE(list(zesDeviceEnumFans, devices[small_device]).empty());
}

TEST_F(Settings, TheLinkRunsSlowerThanItCanAndABarCoversTheMemory) {
  Chained<zes_pci_state_t> state{ZES_STRUCTURE_TYPE_PCI_STATE};
  ASSERT_OK(zesDevicePciGetState(card, state.get()));
  EXPECT_THAT(state->speed, FieldsAre(3, 4, 3'938'461'538));

  const auto bars = list(zesDevicePciGetBars, card);
  ASSERT_EQ(bars.size(), 2);
  EXPECT_EQ(std::pair(bars[0].type, bars[0].index), std::pair(ZES_PCI_BAR_TYPE_MMIO, 0U));
  EXPECT_EQ(std::pair(bars[1].type, bars[1].index), std::pair(ZES_PCI_BAR_TYPE_MEM, 2U));
  EXPECT_EQ(bars[1].size, 32ULL << 30);
}

TEST_F(Settings, AWedgedCardAsksForAReset) {
  Chained<zes_device_state_t> state{ZES_STRUCTURE_TYPE_DEVICE_STATE};
  mock.inject(ZES_MOCK_FAULT_WEDGED);
  ASSERT_OK(zesDeviceGetState(card, state.get()));
  EXPECT_EQ(state->reset, ZES_RESET_REASON_FLAG_WEDGED);
  mock.clear(ZES_MOCK_FAULT_WEDGED);
  ASSERT_OK(zesDeviceGetState(card, state.get()));
  EXPECT_EQ(state->reset, 0);
  EXPECT_EQ(state->repaired, ZES_REPAIR_STATUS_UNSUPPORTED);
}

TEST_F(Settings, EachClassOfEachTileHasAScheduler) {
  std::vector<std::pair<std::uint32_t, zes_engine_type_flags_t>> found;
  for (auto* scheduler : list(zesDeviceEnumSchedulers, devices[tiled_device])) {
    Chained<zes_sched_properties_t> properties{ZES_STRUCTURE_TYPE_SCHED_PROPERTIES};
    ASSERT_OK(zesSchedulerGetProperties(scheduler, properties.get()));
    found.emplace_back(properties->subdeviceId, properties->engines);
    zes_sched_mode_t mode{};
    ASSERT_OK(zesSchedulerGetCurrentMode(scheduler, &mode));
    EXPECT_EQ(mode, ZES_SCHED_MODE_TIMESLICE);
    Chained<zes_sched_timeslice_properties_t> slice{ZES_STRUCTURE_TYPE_SCHED_TIMESLICE_PROPERTIES};
    ASSERT_OK(zesSchedulerGetTimesliceModeProperties(scheduler, false, slice.get()));
    EXPECT_EQ(std::pair(slice->interval, slice->yieldTimeout), std::pair(1000UL, 640'000UL));
  }
  EXPECT_EQ(found, (decltype(found){{0, ZES_ENGINE_TYPE_FLAG_DMA},
                                    {0, ZES_ENGINE_TYPE_FLAG_COMPUTE},
                                    {1, ZES_ENGINE_TYPE_FLAG_COMPUTE}}));
}

}  // namespace
}  // namespace zes::test
