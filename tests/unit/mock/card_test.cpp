#include <cmath>
#include <numbers>

#include <gmock/gmock.h>

#include "unit/mock/mock_rig.hpp"

namespace zes::test {
namespace {

using namespace std::literals;
using testing::ElementsAre;

// Counters are rcs0 of the PF and both VFs, and then ccs0 of each.
constexpr std::string_view steady_loads = R"(load = [
  { function = 0, engine = "rcs0", percent = 10 },
  { function = 2, engine = "rcs0", percent = 50 }]
)";

constexpr std::string_view lively_loads = R"(load = [
  { function = 1, engine = "rcs0", percent = 70, wave = "sine", low_percent = 10, period_s = 8 },
  { function = 2, engine = "ccs0", percent = 80, wave = "square", period_s = 4, duty_percent = 25 }]
)";

TEST(MockCardRead, FollowsTheIntegralOfEachWave) {
  const auto rig = MockRig::small(lively_loads);
  double sine_ms = 0;
  for (int ms = 0; ms < 11'000; ++ms) {
    sine_ms += 0.4 - 0.3 * std::cos(2 * std::numbers::pi * (ms + 0.5) / 8000);
  }
  rig.advance(11s);
  EXPECT_THAT(rig.busy_ms(), ElementsAre(0, testing::DoubleNear(sine_ms, 0.001), 0, 0, 0, 2400));
}

TEST(MockCardRead, StandsStillBetweenBursts) {  // N6
  const auto rig = MockRig::small(lively_loads);
  rig.advance(24h * 365 + 1s);
  const auto before = rig.read().ticks[5];
  rig.advance(2999ms);
  EXPECT_EQ(rig.read().ticks[5], before);
}

TEST(MockCardRead, IsExactAfterAMonth) {
  const auto rig = MockRig::small(lively_loads);
  rig.advance(24h * 30);
  const double month_ms = 30 * 86'400'000.0;
  EXPECT_THAT(rig.busy_ms(), ElementsAre(0, month_ms * 2 / 5, 0, 0, 0, month_ms / 5));
}

TEST(MockCardRead, DoesNotDependOnHowOftenItIsRead) {  // N8
  const auto ticks_after = [](int reads) {
    const auto rig = MockRig::small(std::string{lively_loads} + R"(
      vf_change = [{ at_s = 1000.5, vfs = 1 }, { at_s = 9000.25, vfs = 2 }]
      fault = [{ kind = "lumps", ms = 700, at_s = 3 }, { kind = "reset", at_s = 5000.1 }])");
    for (int i = 1; i < reads; ++i) {
      rig.advance(1'234'567'891us);
      rig.read();
    }
    rig.advance(24h * 30 - (reads - 1) * 1'234'567'891us);
    return rig.read().ticks;
  };
  EXPECT_EQ(ticks_after(1), ticks_after(2000));
}

TEST(MockCardRead, ReusesItsBuffersAndTellsTheTime) {
  const auto rig = MockRig::small();
  auto counters = rig.read();
  const auto buffers = std::pair{counters.ticks.data(), counters.ticks_per_second.data()};
  rig.advance(5ms);
  ASSERT_TRUE(rig.card().read(counters));
  EXPECT_EQ(std::pair(counters.ticks.data(), counters.ticks_per_second.data()), buffers);
  EXPECT_EQ(counters.taken, Time{1005ms});
  EXPECT_EQ(rig.card().now(), counters.taken);
}

TEST(MockCardVfs, DisabledOnesRestAndFunction0BecomesTheDevice) {
  const auto rig = MockRig::small(steady_loads);
  rig.advance(1s);
  const auto epoch = rig.read().epoch;
  rig.set_vf_count(address, 0);
  rig.advance(1s);
  EXPECT_THAT(rig.busy_ms(), ElementsAre(700, 0));
  EXPECT_NE(rig.read().epoch, epoch);
  rig.set_vf_count(address, 2);
  rig.advance(1s);
  EXPECT_THAT(rig.busy_ms(), ElementsAre(300, 0, 1000, 0, 0, 0));
}

TEST(MockCardVfs, AChangeBetweenTwoReadsMovesTheEpoch) {
  const auto rig = MockRig::small();
  const auto epoch = rig.read().epoch;
  rig.set_vf_count(address, 2);
  EXPECT_EQ(rig.read().epoch, epoch);
  rig.set_vf_count(address, 0);
  rig.set_vf_count(address, 2);
  EXPECT_NE(rig.read().epoch, epoch);
}

TEST(MockCardVfs, ReadGoesByTheLatestCheckOfTheBinding) {
  const auto rig = MockRig::small();
  auto counters = rig.read();
  rig.set_vf_count(address, 0);
  ASSERT_TRUE(rig.card().read(counters));
  EXPECT_EQ(counters.functions, 3);
  EXPECT_NE(rig.read().epoch, counters.epoch);
}

TEST(MockCardFault, StepsChangeTheValuesAndNotTheEpoch) {
  const auto rig = MockRig::small(steady_loads);
  rig.advance(1s);
  const auto epoch = rig.read().epoch;
  rig.inject(address, ZES_MOCK_FAULT_STEP_BACK, 150);
  EXPECT_THAT(rig.busy_ms(), ElementsAre(-50, -150, 350, -150, -150, -150));
  rig.inject(address, ZES_MOCK_FAULT_JUMP, 7);
  EXPECT_THAT(rig.busy_ms(), ElementsAre(-43, -143, 357, -143, -143, -143));
  rig.inject(address, ZES_MOCK_FAULT_RESET, 0);
  const auto origin = rig.read().ticks[0];
  rig.advance(1s);
  EXPECT_THAT(rig.busy_ms_from(origin), ElementsAre(100, 0, 500, 0, 0, 0));
  rig.inject(address, ZES_MOCK_FAULT_WRAP, 10);
  EXPECT_EQ(rig.read().ticks[2], UINT64_MAX - 191'999);
  rig.advance(1s);
  EXPECT_EQ(rig.busy_ms_from(0)[2], 490);
  EXPECT_EQ(rig.read().epoch, epoch);
}

TEST(MockCardFault, EveryResetIsAStepDownOfMoreThanASecond) {
  const auto rig = MockRig::small(steady_loads);
  for (const auto until_read : {0h, 0h, 24h * 365}) {
    const auto before = rig.read().ticks[2];
    rig.inject(address, ZES_MOCK_FAULT_RESET, 0);
    rig.advance(until_read);
    EXPECT_LT(rig.busy_ms_from(before)[2], -1000);
  }
}

TEST(MockCardFault, LumpsDelayWorkAndLoseNone) {
  const auto rig = MockRig::small(steady_loads);
  rig.advance(10ms);
  rig.inject(address, ZES_MOCK_FAULT_LUMPS, 100);
  rig.advance(99ms);
  EXPECT_EQ(rig.busy_ms()[2], 5);
  rig.advance(21ms);
  rig.set_load(address, 2, "rcs0", 0);
  EXPECT_EQ(rig.busy_ms()[2], 55);
  rig.clear(address, ZES_MOCK_FAULT_LUMPS);
  EXPECT_EQ(rig.busy_ms()[2], 65);
}

TEST(MockCardFault, EachRefusalHasItsCauseUntilCleared) {  // N9
  const auto rig = MockRig::small();
  for (const auto& [fault, cause] : {std::pair{ZES_MOCK_FAULT_DENIED, Cause::permission},
                                     {ZES_MOCK_FAULT_NO_COUNTERS, Cause::unsupported},
                                     {ZES_MOCK_FAULT_OUT_OF_DESCRIPTORS, Cause::exhausted}}) {
    RawCounters counters;
    rig.inject(address, fault, 0);
    EXPECT_TRUE(rig.card().engines() && rig.card().check_binding());
    EXPECT_EQ(cause_of(rig.card().read(counters)), cause);
    EXPECT_EQ(rig.card().check_vf_counters().has_value(), cause != Cause::unsupported);
    rig.clear(address, fault);
    EXPECT_TRUE(rig.card().read(counters));
  }
}

TEST(MockCardFault, ALostCardLeavesTheScanAndReturnsInANewEpoch) {
  const auto rig = MockRig::small("fault = [{ kind = 'lost', at_s = 1, until_s = 2 }]");
  auto counters = rig.read();
  rig.advance(1s);
  EXPECT_EQ(cause_of(rig.card().check_binding()), Cause::lost);
  EXPECT_EQ(cause_of(rig.card().read(counters)), Cause::lost);
  EXPECT_EQ(rig.backend->scan()->absence.value().cause, Cause::lost);
  rig.advance(1s);
  EXPECT_EQ(rig.backend->scan()->cards, rig.cards);
  EXPECT_NE(rig.read().epoch, counters.epoch);
}

TEST(MockCardFault, WithoutVfCountersTheTotalRemains) {  // N9
  const auto rig = MockRig::small(steady_loads);
  const auto epoch = rig.read().epoch;
  rig.inject(address, ZES_MOCK_FAULT_NO_VF_COUNTERS, 0);
  rig.advance(1s);
  EXPECT_THAT(rig.busy_ms(), ElementsAre(600, 0));
  EXPECT_NE(rig.read().epoch, epoch);
  EXPECT_EQ(cause_of(rig.card().check_vf_counters()), Cause::unsupported);
  rig.set_vf_count(address, 0);
  ASSERT_EQ(rig.card().check_binding(), 0U);
  EXPECT_TRUE(rig.card().check_vf_counters());
}

}  // namespace
}  // namespace zes::test
