// The order of calls and the habits of other people's programs, each in a process of its own.
#include <cstdlib>
#include <map>

#include "api/canary.hpp"
#include "api/rig.hpp"

namespace zes::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

struct VideoAsDecode {
  VideoAsDecode() { setenv("ZES_SHIM_VIDEO", "decode", 1); }
};

// Both video engines work for VF 1, and the enhancer for VF 2.
struct Client : VideoAsDecode, Rig {
  void SetUp() override {
    Rig::SetUp();
    mock.set_load(1, "vcs0", 88);
    mock.set_load(1, "vcs1", 10);
    mock.set_load(2, "vecs0", 24);
  }
};

// It gives a handle up at the first error, and hangs a descriptor on the chained properties.
TEST_F(Client, PyzesReachesTheEnergyAndTheClock) {
  auto* meter = list(zesDeviceEnumPowerDomains, card).at(0);
  Guarded<zes_power_limit_ext_desc_t> default_limit;
  zes_power_ext_properties_t more{.stype = ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES,
                                  .defaultLimit = default_limit.get()};
  zes_power_properties_t properties{.stype = ZES_STRUCTURE_TYPE_POWER_PROPERTIES, .pNext = &more};
  ASSERT_OK(zesPowerGetProperties(meter, &properties));
  EXPECT_TRUE(untouched(*default_limit));
  ASSERT_EQ(list(zesPowerGetLimitsExt, meter).size(), 3);
  zes_power_energy_counter_t before{};
  zes_power_energy_counter_t after{};
  ASSERT_OK(zesPowerGetEnergyCounter(meter, &before));
  mock.advance(1s);
  ASSERT_OK(zesPowerGetEnergyCounter(meter, &after));
  EXPECT_NEAR(static_cast<double>(after.energy - before.energy), (30 + 120 * 1.22 / 6) * 1e6, 10);

  auto* clock = list(zesDeviceEnumFrequencyDomains, card).at(0);
  ASSERT_FALSE(list(zesFrequencyGetAvailableClocks, clock).empty());
  zes_freq_range_t range{};
  ASSERT_OK(zesFrequencyGetRange(clock, &range));
  zes_freq_state_t state{.stype = ZES_STRUCTURE_TYPE_FREQ_STATE};
  ASSERT_OK(zesFrequencyGetState(clock, &state));
  EXPECT_EQ(state.actual, 807);
}

// It zeroes its structs, and scales its bar by the first meter's sustained limit.
TEST_F(Client, BtopGetsTheTopOfItsPowerBar) {
  auto* meter = list(zesDeviceEnumPowerDomains, card).at(0);
  zes_power_properties_t properties{};
  ASSERT_OK(zesPowerGetProperties(meter, &properties));
  EXPECT_EQ(properties.defaultLimit, 190'500);
  zes_power_sustained_limit_t sustained{};
  ASSERT_OK(zesPowerGetLimits(meter, &sustained, nullptr, nullptr));
  EXPECT_EQ(sustained.power, 190'500);
}

// It passes structs that it never initialised. A VF's media load is the highest of the rows that
// decode, encode or enhance.
TEST_F(Client, XpuSmiFindsAVfsVideoLoad) {
  Guarded<zes_engine_properties_t> properties;
  ASSERT_OK(zesEngineGetProperties(engines[vcs0], properties.get()));
  EXPECT_EQ(properties->type, ZES_ENGINE_GROUP_MEDIA_DECODE_SINGLE);

  const auto before = list(zesVFManagementGetVFEngineUtilizationExp2, vfs[0]);
  mock.advance(1s);
  double media = 0;
  for (std::size_t row = 0;
       const auto& after : list(zesVFManagementGetVFEngineUtilizationExp2, vfs[0])) {
    const auto busy_us = after.activeCounterValue - before.at(row++).activeCounterValue;
    if (after.vfEngineType == ZES_ENGINE_GROUP_MEDIA_DECODE_SINGLE ||
        after.vfEngineType == ZES_ENGINE_GROUP_MEDIA_ENHANCEMENT_SINGLE) {
      media = std::max(media, static_cast<double>(busy_us) / 1e4);
    }
  }
  EXPECT_NEAR(media, 88, 0.01);
}

// It lists the handles for each reading, sets no stype, and keeps counters by their place.
TEST_F(Client, CollectdNamesEachVideoEngineAndCountsItOnce) {
  const auto read = [&] {
    std::vector<std::pair<zes_engine_group_t, std::uint64_t>> rows;
    for (auto* engine : list(zesDeviceEnumEngineGroups, card)) {
      zes_engine_properties_t properties{};
      EXPECT_OK(zesEngineGetProperties(engine, &properties));
      rows.emplace_back(properties.type, activity(engine).activeTime);
    }
    return rows;
  };
  const auto before = read();
  mock.advance(1s);
  const auto after = read();
  ASSERT_EQ(after.size(), card_handles);
  std::map<zes_engine_group_t, std::uint64_t> percents;
  for (std::size_t place = 0; place < card_engines; ++place) {
    const auto percent = (after[place].second - before[place].second + 5000) / 10'000;
    if (percent > 0) percents[after[place].first] += percent;
  }
  EXPECT_THAT(percents, ElementsAre(Pair(ZES_ENGINE_GROUP_MEDIA_DECODE_SINGLE, 98),
                                    Pair(ZES_ENGINE_GROUP_MEDIA_ENHANCEMENT_SINGLE, 24)));
}

}  // namespace
}  // namespace zes::test
