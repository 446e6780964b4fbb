// What a mock card tells besides activity: sensors, clients, entitlement and its power state.
#include <gmock/gmock.h>

#include "backend/mock/firmware.hpp"
#include "unit/mock/mock_rig.hpp"

namespace zes::test {
namespace {

using namespace std::literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<double> entitled_ms(const MockRig& rig) {
  RawCounters counters;
  EXPECT_TRUE(rig.card().check_binding() && rig.card().read_entitled(counters));
  std::vector<double> times;
  times.reserve(counters.ticks.size());
  for (const auto ticks : counters.ticks) {
    times.push_back(static_cast<double>(ticks) * 1000 / mock::Firmware::ticks_per_second);
  }
  return times;
}

TEST(MockSensors, FollowEachWaveAndEnergyIsTheIntegral) {
  const auto rig = MockRig::small(R"(sensors = { power_w = [10, 110], temperature_c = [0, 100] }
    load = [
      { function = 1, engine = "rcs0", percent = 70, wave = "sine", low_percent = 10, period_s = 8 },
      { function = 2, engine = "ccs0", percent = 80, wave = "square", period_s = 4 }])");
  const auto thermometer = rig.card().sensors()->plain[temperature_kind]()->at(0);
  for (const double mean_percent : {(10 + 80) / 2, (40 + 0) / 2, (70 + 80) / 2, (40 + 0) / 2}) {
    EXPECT_NEAR(thermometer.read().value(), mean_percent, 1e-9);
    rig.advance(2s);
  }
  // Both waves have a mean of 40%.
  EXPECT_EQ(rig.card().sensors()->energy_meters()->at(0).read(), 50 * 8'000'000U);
}

TEST(MockReadings, EnergyAndClientsKeepTheirMoment) {
  const auto rig = MockRig::small("sensors = { power_w = 120 }");
  const auto start = rig.card().now();
  rig.advance(1s);
  EXPECT_EQ(rig.card().sensors()->energy_meters()->at(0).read(), 120'000'000U);
  rig.advance(1s);
  EXPECT_EQ(rig.card().last_read_at(), start + 1s);
  ASSERT_TRUE(rig.card().clients());
  rig.advance(1s);
  EXPECT_EQ(rig.card().last_read_at(), start + 2s);
}

TEST(MockSensors, WhatIsLeftOutIsMissingAndNamesItsKey) {  // N9
  const auto rig = MockRig::small("sensors = { memory_mib = 8 }");
  auto& sensors = *rig.card().sensors();
  const auto expect_missing = [](const auto& result, const char* key) {
    ASSERT_EQ(cause_of(result), Cause::unsupported);
    EXPECT_THAT(result.error().reason, HasSubstr(key));
  };
  expect_missing(sensors.clocks(), "'clock_mhz'");
  expect_missing(sensors.energy_meters(), "'power_w'");
  expect_missing(sensors.plain[temperature_kind](), "'temperature_c'");
  expect_missing(sensors.memories()->at(0).read(), "'memory_used_mib'");
  expect_missing(rig.card().schedule(1).quantum_ms, "'quantum_ms' for function 1");
  expect_missing(rig.card().schedule(1).priority, "'priority' for function 1");
}

TEST(MockClients, ComeAndGoWithTheirPartOfThePfsWork) {
  const auto rig = MockRig::small(R"(
    load = [{ engine = "ccs0", percent = 40 }, { function = 1, engine = "ccs0", percent = 50 }]
    process = [{ pid = 7, name = "a", load_percent = { ccs0 = 25 }, at_s = 1, until_s = 3 }])");
  EXPECT_TRUE(rig.card().clients()->empty());
  rig.advance(2s);
  const auto classes = rig.card().clients()->at(0).classes;
  EXPECT_EQ(classes[4].value().busy, 100'000'000);
  EXPECT_EQ(classes[0].value().busy, 0);
  EXPECT_FALSE(classes[1]) << "the card has no copy engine";
  rig.advance(1s);
  EXPECT_TRUE(rig.card().clients()->empty());
}

TEST(MockEntitlements, SharesTimeByTheQuantaOfEnabledFunctions) {
  const auto rig = MockRig::small(
      "function = [{ function = 0, quantum_ms = 48 }, { function = 1, quantum_ms = 0 }]");
  rig.advance(1s);
  EXPECT_THAT(entitled_ms(rig), ElementsAre(600, 200, 200, 600, 200, 200));
  rig.set_vf_count(address, 1);
  rig.advance(1s);
  rig.set_vf_count(address, 2);
  EXPECT_THAT(entitled_ms(rig), ElementsAre(1350, 450, 200, 1350, 450, 200));
}

TEST(MockSleep, AnUnobservedCardWorksUncountedAndASleepingOneRests) {
  const auto rig = MockRig::from(R"(clock = "manual"
    [[device]]
    engines = ["ccs0"]
    load = [{ engine = "ccs0", percent = 50 }]
    sensors = { power_w = [0, 2] }
    fault = [{ kind = "unobserved", at_s = 1, until_s = 5 }, { kind = "asleep", at_s = 3, until_s = 7 }])");
  const auto meter = rig.card().sensors()->energy_meters()->at(0);
  for (const auto state : {PowerState::unobserved, PowerState::asleep, PowerState::asleep}) {
    rig.advance(2s);
    EXPECT_EQ(rig.card().power_state(), state);
    EXPECT_EQ(cause_of(meter.read()), Cause::unavailable);
    EXPECT_THAT(rig.busy_ms(), ElementsAre(500));
  }
  rig.advance(2s);
  EXPECT_EQ(rig.card().power_state(), PowerState::observed);
  EXPECT_EQ(rig.read().unobserved, 2s);
  EXPECT_THAT(rig.busy_ms(), ElementsAre(1000));
  EXPECT_THAT(entitled_ms(rig), ElementsAre(6000));
  EXPECT_EQ(meter.read(), 4'000'000U);
}

TEST(MockSleep, AndVfsRefuseEachOther) {
  const auto rig = MockRig::small();
  EXPECT_EQ(rig.inject(address, ZES_MOCK_FAULT_ASLEEP, 0), ZES_MOCK_INVALID);
  rig.set_vf_count(address, 0);
  EXPECT_EQ(rig.inject(address, ZES_MOCK_FAULT_ASLEEP, 0), ZES_MOCK_OK);
  EXPECT_EQ(rig.set_vf_count(address, 1), ZES_MOCK_INVALID);
  EXPECT_STREQ(rig.last_error(), "a device with VFs enabled cannot be 'asleep'");
}

TEST(Preset, DemoStartsWithAFullComputeEngine) {
  const auto rig = MockRig::named("arc-pro");
  rig.use_manual_clock();
  // Both waves begin again after this long, so the time that the real clock ran does not matter.
  const auto ran = std::chrono::milliseconds{static_cast<int>(entitled_ms(rig)[2] * 220 / 32)};
  rig.advance(29 * 13s - ran + 1s);
  const auto before = std::pair{rig.busy_ms(), entitled_ms(rig)};
  rig.advance(1s);
  constexpr std::size_t ccs0 = 48;
  for (const auto& [vf, busy_ms] : {std::pair{2, 750}, {4, 250}}) {
    EXPECT_NEAR(rig.busy_ms()[ccs0 + vf] - before.first[ccs0 + vf], busy_ms, 0.001);
    EXPECT_NEAR(entitled_ms(rig)[ccs0 + vf] - before.second[ccs0 + vf], 1000.0 * 32 / 220, 0.001);
  }
}

}  // namespace
}  // namespace zes::test
