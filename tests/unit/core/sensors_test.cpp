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
  EnergyMeter meter{binding,
                    {.read = [this] { return raw; }, .limits = [] { return PowerLimits{400}; }}};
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

TEST_F(EnergyTest, FileThatAnUnbindTookIsALostDevice) {
  ASSERT_TRUE(meter.read());
  raw = fail(Cause::unsupported, "no such file");
  EXPECT_EQ(meter.read().error().cause, Cause::unsupported);
  card->binding_error = Error{Cause::lost};
  EXPECT_EQ(meter.read().error().cause, Cause::lost);
}

}  // namespace
}  // namespace zes::test
