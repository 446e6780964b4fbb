#include <gtest/gtest.h>

#include "device/sensor_sets.hpp"
#include "unit/core/fake_card.hpp"

namespace zes::test {
namespace {

class EnergyTest : public testing::Test {
 protected:
  std::uint64_t joules_after_a_second(std::uint64_t raw_joules) {
    card->time += std::chrono::seconds{1};
    raw = raw_joules * 1'000'000;
    return meter.read().value().microjoules / 1'000'000;
  }

  std::shared_ptr<FakeCard> card = std::make_shared<FakeCard>(std::vector<EngineId>(1), 0);
  Binding binding{card};
  Result<std::uint64_t> raw;
  SensorSets sets{binding};
  EnergyMeter meter{binding,
                    sets,
                    0,
                    {.read = [this] { return raw; }, .bounds = [] { return PowerBounds{400}; }}};
};

TEST_F(EnergyTest, PassesOverAResetAndAJump) {
  EXPECT_EQ(joules_after_a_second(70'000), 0U);
  EXPECT_EQ(joules_after_a_second(70'150), 150U);
  EXPECT_EQ(joules_after_a_second(20), 150U);
  EXPECT_EQ(joules_after_a_second(90'000), 150U);
  EXPECT_EQ(joules_after_a_second(90'050), 200U);
}

TEST_F(EnergyTest, StartsAnewAfterTheCardWasLeftToSleep) {
  joules_after_a_second(1000);
  raw = fail(Cause::unavailable, "asleep");
  ASSERT_FALSE(meter.read());
  EXPECT_EQ(joules_after_a_second(3000), 0U);
  EXPECT_EQ(joules_after_a_second(3040), 40U);
}

// A meter of 120 W, whose reader can be held up for 30 ms right after it has taken a count.
class HeldUpEnergyTest : public EnergyTest {
 protected:
  Result<std::uint64_t> count() {
    const Time moment = card->time;
    if (card->read_at) card->read_at = moment;
    if (hold_ups-- > 0) card->time += std::chrono::milliseconds{30};
    return 120 * to_us(moment);
  }

  void expect_120_watts_despite(int times_held_up) {
    EnergyMeter held{binding, sets, 0, {.read = [this] { return count(); }}};
    const auto before = held.read().value();
    card->time += std::chrono::seconds{1};
    hold_ups = times_held_up;
    const auto after = held.read().value();
    const auto elapsed_us = after.timestamp_us - before.timestamp_us;
    EXPECT_GE(elapsed_us, 1'000'000U);
    EXPECT_EQ(after.microjoules - before.microjoules, 120 * elapsed_us);
  }

  int hold_ups = 0;
};

TEST_F(HeldUpEnergyTest, ACountWhoseMomentIsUnknownIsTakenAgain) { expect_120_watts_despite(2); }

TEST_F(HeldUpEnergyTest, ACountWhoseMomentIsKnownKeepsIt) {
  card->read_at = card->time;
  expect_120_watts_despite(100);
}

TEST_F(EnergyTest, FileThatAnUnbindTookIsALostDevice) {
  ASSERT_TRUE(meter.read());
  raw = fail(Cause::unsupported, "no such file");
  EXPECT_EQ(meter.read().error().cause, Cause::unsupported);
  card->binding_error = Error{Cause::lost, ""};
  EXPECT_EQ(meter.read().error().cause, Cause::lost);
}

}  // namespace
}  // namespace zes::test
