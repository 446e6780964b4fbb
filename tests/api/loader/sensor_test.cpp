// Frequency, memory, energy and temperature. scenario.toml has the levels that these tests expect.
#include <array>

#include "api/canary.hpp"
#include "api/rig.hpp"

namespace zes::test {
namespace {

class Sensors : public Rig {
 protected:
  void SetUp() override {
    Rig::SetUp();
    clock = list(zesDeviceEnumFrequencyDomains, card).at(0);
    memory = list(zesDeviceEnumMemoryModules, card).at(0);
    meter = list(zesDeviceEnumPowerDomains, card).at(0);
    thermometer = list(zesDeviceEnumTemperatureSensors, card).at(0);
  }

  // Three of six engines.
  void load_half_the_card() const {
    for (const char* engine : {"rcs0", "bcs0", "ccs0"}) mock.set_load(1, engine, 100);
  }

  std::array<ze_result_t, 4> read_all() {
    return {zesFrequencyGetState(clock, frequency.get()), zesMemoryGetState(memory, use.get()),
            zesPowerGetEnergyCounter(meter, energy.get()),
            zesTemperatureGetState(thermometer, celsius.get())};
  }

  void expect_unreadable_until_cleared(zes_mock_fault_t fault, ze_result_t result) {
    mock.inject(fault);
    EXPECT_THAT(read_all(), testing::Each(result));
    EXPECT_TRUE(untouched(frequency->actual) && untouched(use->free) && untouched(*energy) &&
                untouched(*celsius));
    mock.clear(fault);
    EXPECT_THAT(read_all(), testing::Each(ZE_RESULT_SUCCESS));
    EXPECT_EQ(list(zesDeviceEnumPowerDomains, card), std::vector{meter});
  }

  zes_freq_handle_t clock = nullptr;
  zes_mem_handle_t memory = nullptr;
  zes_pwr_handle_t meter = nullptr;
  zes_temp_handle_t thermometer = nullptr;

  Chained<zes_freq_state_t> frequency{ZES_STRUCTURE_TYPE_FREQ_STATE};
  Chained<zes_mem_state_t> use{ZES_STRUCTURE_TYPE_MEM_STATE};
  Guarded<zes_power_energy_counter_t> energy;
  Guarded<double> celsius;
};

TEST_F(Sensors, FrequencyPropertiesTellTheDomainAndItsRange) {
  std::vector<std::tuple<zes_freq_domain_t, double, double>> found;
  for (auto* handle : list(zesDeviceEnumFrequencyDomains, card)) {
    Chained<zes_freq_properties_t> properties{ZES_STRUCTURE_TYPE_FREQ_PROPERTIES};
    ASSERT_OK(zesFrequencyGetProperties(handle, properties.get()));
    found.emplace_back(properties->type, properties->min, properties->max);
    EXPECT_EQ(properties->onSubdevice | properties->canControl, 0);
    EXPECT_EQ(properties->isThrottleEventSupported, 0);
  }
  EXPECT_EQ(found, (decltype(found){{ZES_FREQ_DOMAIN_GPU, 400, 2400},
                                    {ZES_FREQ_DOMAIN_MEDIA, 300, 1500}}));
}

TEST_F(Sensors, FrequencyFollowsTheLoadUntilItIsThrottled) {
  mock.set_load(0, "ccs0", 60);
  ASSERT_OK(zesFrequencyGetState(clock, frequency.get()));
  EXPECT_EQ(std::pair(frequency->request, frequency->actual), std::pair(600.0, 600.0));
  EXPECT_EQ(frequency->throttleReasons, 0);
  EXPECT_EQ(frequency->efficient, 400);
  EXPECT_TRUE(frequency->currentVoltage < 0 && frequency->tdp < 0) << "unknown is negative";

  mock.set_load(0, "ccs0", 0);
  load_half_the_card();
  ASSERT_OK(zesFrequencyGetState(clock, frequency.get()));
  EXPECT_EQ(std::pair(frequency->request, frequency->actual), std::pair(1400.0, 900.0));
  EXPECT_EQ(frequency->throttleReasons, ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP |
                                            ZES_FREQ_THROTTLE_REASON_FLAG_CURRENT_LIMIT);
}

TEST_F(Sensors, EachThrottleReasonHasItsFlag) {
  for (const auto& [device, flag] :
       {std::pair{small_device, ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT},
        {tiled_device, ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP}}) {
    auto* handle = list(zesDeviceEnumFrequencyDomains, devices[device]).at(0);
    ASSERT_OK(zesFrequencyGetState(handle, frequency.get()));
    EXPECT_EQ(frequency->throttleReasons, flag);
  }
}

TEST_F(Sensors, MemoryHasItsSizeAndWhatIsFree) {
  Chained<zes_mem_properties_t> properties{ZES_STRUCTURE_TYPE_MEM_PROPERTIES};
  ASSERT_OK(zesMemoryGetProperties(memory, properties.get()));
  EXPECT_EQ(properties->location, ZES_MEM_LOC_DEVICE);
  EXPECT_EQ(properties->physicalSize, 24ULL << 30);
  EXPECT_EQ(properties->onSubdevice, 0);
  EXPECT_EQ(std::pair(properties->busWidth, properties->numChannels), std::pair(-1, -1));

  load_half_the_card();
  ASSERT_OK(zesMemoryGetState(memory, use.get()));
  EXPECT_EQ(use->size, 24ULL << 30);
  EXPECT_EQ(use->free, 17ULL << 30);
  EXPECT_EQ(use->health, ZES_MEM_HEALTH_UNKNOWN);
}

TEST_F(Sensors, PowerPropertiesFillTheChainedDomainPastAnUnknownLink) {
  Chained<zes_power_ext_properties_t> extended{ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES};
  extended->defaultLimit = nullptr;
  Chained<zes_power_properties_t> unknown{0x7fff0001, extended.get()};
  // The validation layer refuses a link that it does not know.
  void* next = loader_mode_is("validation") ? static_cast<void*>(extended.get()) : unknown.get();
  Chained<zes_power_properties_t> properties{ZES_STRUCTURE_TYPE_POWER_PROPERTIES, next};
  ASSERT_OK(zesPowerGetProperties(meter, properties.get()));
  EXPECT_EQ(extended->domain, ZES_POWER_DOMAIN_CARD);
  EXPECT_EQ(extended->defaultLimit, nullptr);
  EXPECT_TRUE(untouched(unknown->onSubdevice));
  EXPECT_EQ(properties->onSubdevice | properties->canControl, 0);
  EXPECT_EQ(properties->isEnergyThresholdSupported, 0);
  EXPECT_THAT((std::array{properties->defaultLimit, properties->minLimit, properties->maxLimit}),
              testing::ElementsAre(190'500, -1, -1));

  Chained<zes_power_properties_t> alone{ZES_STRUCTURE_TYPE_POWER_PROPERTIES};
  EXPECT_OK(zesPowerGetProperties(meter, alone.get()));
}

TEST_F(Sensors, PowerPropertiesLeaveTheCallersDefaultLimitAlone) {
  Chained<zes_power_limit_ext_desc_t> limit{ZES_STRUCTURE_TYPE_POWER_LIMIT_EXT_DESC};
  zes_power_ext_properties_t extended{.stype = ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES,
                                      .defaultLimit = limit.get()};
  zes_power_properties_t properties{ZES_STRUCTURE_TYPE_POWER_PROPERTIES, &extended};
  ASSERT_OK(zesPowerGetProperties(meter, &properties));
  EXPECT_EQ(extended.defaultLimit, limit.get());
  EXPECT_TRUE(untouched(limit->limit));
}

TEST_F(Sensors, EnergyIsTheIntegralOfPower) {
  ASSERT_OK(zesPowerGetEnergyCounter(meter, energy.get()));
  const auto before = *energy;
  mock.advance(2s);  // at 30 W
  load_half_the_card();
  mock.advance(3s);  // at 90 W
  ASSERT_OK(zesPowerGetEnergyCounter(meter, energy.get()));
  EXPECT_EQ(energy->timestamp - before.timestamp, 5'000'000);
  EXPECT_NEAR(static_cast<double>(energy->energy - before.energy), 330e6, 1);
}

TEST_F(Sensors, TemperaturesTellTheirSite) {
  load_half_the_card();
  std::vector<std::pair<zes_temp_sensors_t, double>> found;
  for (auto* handle : list(zesDeviceEnumTemperatureSensors, card)) {
    Chained<zes_temp_properties_t> properties{ZES_STRUCTURE_TYPE_TEMP_PROPERTIES};
    ASSERT_OK(zesTemperatureGetProperties(handle, properties.get()));
    EXPECT_EQ(properties->isCriticalTempSupported | properties->isThreshold1Supported |
                  properties->isThreshold2Supported,
              0);
    ASSERT_OK(zesTemperatureGetState(handle, celsius.get()));
    found.emplace_back(properties->type, *celsius);
  }
  EXPECT_EQ(found, (decltype(found){{ZES_TEMP_SENSORS_GPU, 60}, {ZES_TEMP_SENSORS_MEMORY, 51.5}}));
}

TEST_F(Sensors, OfATiledDeviceAreOnItsSubdevices) {
  const auto expect_one_a_tile = [&]<typename Handle, typename Properties>(
                                     auto enumerate, ze_result_t (*get)(Handle, Properties*)) {
    std::vector<std::pair<int, std::uint32_t>> places;
    for (auto* handle : list(enumerate, devices[tiled_device])) {
      Properties properties{};
      EXPECT_OK(get(handle, &properties));
      places.emplace_back(properties.onSubdevice, properties.subdeviceId);
    }
    EXPECT_EQ(places, (decltype(places){{1, 0}, {1, 1}}));
  };
  expect_one_a_tile(zesDeviceEnumFrequencyDomains, zesFrequencyGetProperties);
  expect_one_a_tile(zesDeviceEnumMemoryModules, zesMemoryGetProperties);
  expect_one_a_tile(zesDeviceEnumTemperatureSensors, zesTemperatureGetProperties);
}

TEST_F(Sensors, AMissingOneRemovesNothingElseN9) {
  auto* tiled = devices[tiled_device];
  EXPECT_THAT(list(zesDeviceEnumPowerDomains, tiled), testing::IsEmpty());
  EXPECT_EQ(zesMemoryGetState(list(zesDeviceEnumMemoryModules, tiled).at(0), use.get()),
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  EXPECT_TRUE(untouched(use->free));

  EXPECT_OK(
      zesFrequencyGetState(list(zesDeviceEnumFrequencyDomains, tiled).at(1), frequency.get()));
  EXPECT_OK(
      zesTemperatureGetState(list(zesDeviceEnumTemperatureSensors, tiled).at(1), celsius.get()));
  EXPECT_EQ(std::pair(frequency->actual, *celsius), std::pair(1100.0, 47.0));
  EXPECT_GT(activity(list(zesDeviceEnumEngineGroups, tiled).at(0)).timestamp, 0);
}

TEST_F(Sensors, SettersAreUnsupported) {
  const zes_freq_range_t range{500, 1000};
  const zes_power_sustained_limit_t sustained{1, 100'000, 1000};
  zes_power_limit_ext_desc_t limit{.stype = ZES_STRUCTURE_TYPE_POWER_LIMIT_EXT_DESC};
  std::uint32_t count = 1;
  const zes_temp_config_t config{.stype = ZES_STRUCTURE_TYPE_TEMP_CONFIG};
  EXPECT_THAT(
      (std::array{zesFrequencySetRange(clock, &range),
                  zesFrequencyOcSetFrequencyTarget(clock, 3000),
                  zesFrequencyOcSetVoltageTarget(clock, 1, 0),
                  zesFrequencyOcSetMode(clock, ZES_OC_MODE_FIXED),
                  zesFrequencyOcSetIccMax(clock, 1), zesFrequencyOcSetTjMax(clock, 100),
                  zesPowerSetLimits(meter, &sustained, nullptr, nullptr),
                  zesPowerSetLimitsExt(meter, &count, &limit), zesPowerSetEnergyThreshold(meter, 1),
                  zesTemperatureSetConfig(thermometer, &config)}),
      testing::Each(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE));
}

TEST_F(Sensors, NullPointersAreRefused) {
  EXPECT_THAT(
      (std::array{zesFrequencyGetProperties(clock, nullptr), zesFrequencyGetState(clock, nullptr),
                  zesMemoryGetProperties(memory, nullptr), zesMemoryGetState(memory, nullptr),
                  zesPowerGetProperties(meter, nullptr), zesPowerGetEnergyCounter(meter, nullptr),
                  zesTemperatureGetProperties(thermometer, nullptr),
                  zesTemperatureGetState(thermometer, nullptr)}),
      testing::Each(ZE_RESULT_ERROR_INVALID_NULL_POINTER));
}

TEST_F(Sensors, NeedNoPerfRights) {
  mock.inject(ZES_MOCK_FAULT_DENIED);
  EXPECT_THAT(read_all(), testing::Each(ZE_RESULT_SUCCESS));
}

TEST_F(Sensors, OfALostDeviceAreLostUntilItIsBack) {
  expect_unreadable_until_cleared(ZES_MOCK_FAULT_LOST, ZE_RESULT_ERROR_DEVICE_LOST);
  mock.inject(ZES_MOCK_FAULT_LOST);
  std::uint32_t count = 0;
  EXPECT_EQ(zesDeviceEnumPowerDomains(card, &count, nullptr), ZE_RESULT_ERROR_DEVICE_LOST);
}

TEST_F(Sensors, OfASleepingDeviceAreNotAvailable) {
  mock.set_vf_count(0);
  expect_unreadable_until_cleared(ZES_MOCK_FAULT_ASLEEP, ZE_RESULT_ERROR_NOT_AVAILABLE);
}

}  // namespace
}  // namespace zes::test
