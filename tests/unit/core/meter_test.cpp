#include <thread>

#include <gtest/gtest.h>

#include "device/device.hpp"
#include "unit/core/fake_card.hpp"

namespace zes::test {
namespace {

using namespace std::chrono_literals;

template <typename T>
std::optional<Cause> cause_of(const Result<T>& result) {
  return result ? std::nullopt : std::optional{result.error().cause};
}

class MeterTest : public testing::Test {
 protected:
  std::shared_ptr<FakeCard> card = std::make_shared<FakeCard>(std::vector<EngineId>(1), 2);
  Device device{card};
  Meter& meter = device.meter();
};

TEST_F(MeterTest, AnnouncedChangeShowsAtOnce) {  // N7
  ASSERT_EQ(meter.read()->turn.vfs, 2U);
  card->set_vfs(5);
  EXPECT_EQ(device.binding().enabled_vfs(), 2U);
  ++card->change_count;
  EXPECT_EQ(device.binding().enabled_vfs(), 5U);
  EXPECT_EQ(meter.read_functions()->turn.vfs, 5U);
  EXPECT_EQ(card->reads, 2);
}

TEST_F(MeterTest, AReadingsTimeStandsInForTheClockForUnderAMillisecond) {  // N7
  card->raw.stamp = CycleStamp::now();
  ASSERT_TRUE(meter.read());
  std::this_thread::sleep_for(1ms);
  card->time += 1ms;
  ASSERT_TRUE(meter.read());
  EXPECT_EQ(card->reads, 2);
}

TEST_F(MeterTest, CountQueryDoesNotReadCounters) {
  card->read_error = Error{Cause::permission, ""};
  EXPECT_EQ(meter.count_functions(), 3U);
  EXPECT_EQ(card->reads, 0);
}

TEST_F(MeterTest, FailureIsRetriedByTheNextCall) {
  card->read_error = Error{Cause::exhausted, ""};
  EXPECT_EQ(cause_of(meter.read()), Cause::exhausted);
  card->read_error.reset();
  EXPECT_EQ(cause_of(meter.read()), std::nullopt);
}

TEST_F(MeterTest, FrozenCountersOfAnUnboundCardDoNotPassForIdleness) {
  for (int reading = 0; reading < 2; ++reading) {
    card->add_busy_us(0, 1, 1000);
    ASSERT_TRUE(meter.read());
    card->time += 2ms;
  }
  card->binding_error = Error{Cause::lost, ""};
  EXPECT_EQ(cause_of(meter.read()), Cause::lost);
  EXPECT_EQ(cause_of(device.binding().enabled_vfs()), Cause::lost);
  card->binding_error.reset();
  EXPECT_EQ(cause_of(meter.read()), std::nullopt);
}

TEST_F(MeterTest, WithoutVfCountersOnlyTheTotalAnswers) {  // N9
  card->set_vfs(0);
  card->vfs = 2;
  EXPECT_EQ(cause_of(meter.read_functions()), Cause::unsupported);
  card->vf_counters_error = Error{Cause::unsupported, ""};
  EXPECT_EQ(cause_of(meter.count_functions()), Cause::unsupported);
  EXPECT_EQ(cause_of(meter.read()), std::nullopt);

  card->vfs = 0;
  card->time += 100ms;
  EXPECT_EQ(meter.count_functions(), 1U);
}

TEST_F(MeterTest, EnginesAreSoughtAgainAfterAFailure) {
  card->engines_error = Error{Cause::permission, ""};
  EXPECT_EQ(cause_of(device.engines()), Cause::permission);
  card->engines_error.reset();
  EXPECT_EQ(device.engines().value()->physical().size(), 1U);
}

}  // namespace
}  // namespace zes::test
