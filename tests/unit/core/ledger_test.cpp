#include "engine/ledger.hpp"

#include <gmock/gmock.h>

#include "unit/core/fake_card.hpp"

namespace zes::test {
namespace {

using testing::ElementsAre;

// One engine with the PF and two VFs.
class LedgerTest : public testing::Test {
 protected:
  LedgerTest() { pass(0, {}); }

  // Lets time pass while the raw counters move, and gives what each function was paid in µs.
  std::vector<std::uint64_t> pass(int elapsed_ms, std::array<double, 3> steps_ms) {
    card.time += std::chrono::milliseconds{elapsed_ms};
    for (std::uint32_t f = 0; f <= card.vfs; ++f) card.add_busy_us(0, f, steps_ms.at(f) * 1000);
    RawCounters raw;
    EXPECT_TRUE(card.read(raw));
    finding = ledger.post(raw, card);
    std::vector<std::uint64_t> paid_us;
    paid_us.reserve(3);
    for (std::uint32_t f = 0; f < 3; ++f) {
      paid_us.push_back(ledger.active_us(0, f) -
                        std::exchange(seen_us.at(f), ledger.active_us(0, f)));
    }
    return paid_us;
  }

  FakeCard card{std::vector<EngineId>(1), 2};
  Ledger ledger;
  Ledger::Finding finding{};
  std::array<std::uint64_t, 3> seen_us{};
};

TEST_F(LedgerTest, SteadyLoadIsExact) {
  EXPECT_THAT(pass(1000, {150, 400, 0}), ElementsAre(150'000, 400'000, 0));
  EXPECT_EQ(ledger.active_us(0), 550'000U);
  EXPECT_EQ(ledger.timestamp_us(), 3'601'000'000U);
}

TEST_F(LedgerTest, LumpsArePaidInProportionAsTimeAllows) {
  EXPECT_THAT(pass(10, {20, 60, 0}), ElementsAre(2500, 7500, 0));
  EXPECT_THAT(pass(100, {}), ElementsAre(17'500, 52'500, 0));
}

TEST_F(LedgerTest, StepBackIsMadeUpBeforeAnythingIsPaid) {
  EXPECT_THAT(pass(10, {-5, 0, 0}), ElementsAre(0, 0, 0));
  EXPECT_THAT(pass(10, {8, 0, 0}), ElementsAre(3000, 0, 0));
}

TEST_F(LedgerTest, OldDebtIsForgiven) {
  pass(10, {-50, 0, 0});
  pass(101, {});
  EXPECT_THAT(pass(10, {8, 0, 0}), ElementsAre(8000, 0, 0));
}

TEST_F(LedgerTest, JumpOrResetCostsOnlyItsOwnFunctionOneInterval) {
  EXPECT_THAT(pass(1000, {5000, 400, -5000}), ElementsAre(0, 400'000, 0));
  EXPECT_EQ(finding, Ledger::Finding::dropped_step);
  EXPECT_THAT(pass(1000, {100, 400, 200}), ElementsAre(100'000, 400'000, 200'000));
  EXPECT_EQ(ledger.discontinuities(), 1U);
}

TEST_F(LedgerTest, AWrapOfXesExtrapolationIsNoJump) {
  card.raw.ticks[1] += std::uint64_t{1} << 32;
  EXPECT_THAT(pass(1000, {0, 400, 0}), ElementsAre(0, 400'000, 0));
  card.raw.ticks[1] -= std::uint64_t{1} << 32;
  EXPECT_THAT(pass(1000, {0, 300, 0}), ElementsAre(0, 300'000, 0));
  EXPECT_EQ(ledger.discontinuities(), 0U);
}

TEST_F(LedgerTest, CounterThatFallsTakesItsUnpaidClaimWithIt) {
  for (int poll = 0; poll < 20; ++poll) pass(20, {16, 16, 0});
  EXPECT_THAT(pass(20, {-5000, -5000, 0}), ElementsAre(0, 0, 0));
  EXPECT_THAT(pass(20, {8, 10, 0}), ElementsAre(8000, 10'000, 0));
}

TEST_F(LedgerTest, StepsThatAreImpossibleTogetherAreDropped) {
  EXPECT_THAT(pass(1000, {900, 900, 10}), ElementsAre(0, 0, 10'000));
}

TEST_F(LedgerTest, StaleRunningFlagDoesNotCostTheOthersTheirTime) {
  EXPECT_THAT(pass(1000, {0, 1000, 400}), ElementsAre(0, 0, 400'000));
}

TEST_F(LedgerTest, FastGpuClockNeverShowsASaturatedEngineAsIdle) {
  for (int second = 0; second < 300; ++second) {
    ASSERT_THAT(pass(1000, {1001, 0, 0}), ElementsAre(1'000'000, 0, 0));
  }
  EXPECT_THAT(pass(1000, {}), ElementsAre(100'000, 0, 0));
}

TEST_F(LedgerTest, HourlyReaderOfASaturatedEngineSurvivesClockDrift) {
  EXPECT_THAT(pass(3'600'000, {3'600'400, 0, 0}), ElementsAre(3'600'000'000, 0, 0));
}

TEST_F(LedgerTest, UnobservedTimeDoesNotAdvanceTheTimestamp) {
  const auto before_us = ledger.timestamp_us();
  card.raw.unobserved = std::chrono::milliseconds{700};
  pass(1000, {});
  EXPECT_EQ(ledger.timestamp_us() - before_us, 300'000U);
}

TEST_F(LedgerTest, TotalKeepsTheTimeOfVfsThatAreGone) {  // N3
  pass(1000, {100, 200, 300});
  card.set_vfs(0);
  EXPECT_THAT(pass(1000, {900, 0, 0}), ElementsAre(0, 0, 0));
  EXPECT_THAT(pass(1000, {50, 0, 0}), ElementsAre(50'000, 0, 0));
  EXPECT_EQ(ledger.active_us(0), 650'000U);
  EXPECT_EQ(ledger.active_us(0, 2), 300'000U);
}

}  // namespace
}  // namespace zes::test
