// Power that is unknown stays so in every output.

#include <gmock/gmock.h>

#include "zes-top/model/accounts.hpp"
#include "zes-top/model/sampler.hpp"
#include "zes-top/model/sensors.hpp"
#include "zes-top/output/intel_gpu_top.hpp"

namespace zes::test {
namespace {

CardState metered(std::uint64_t joules, std::uint64_t seconds) {
  CardState card{.info = {.address = {.bus = 3}},
                 .totals = fail(Cause::unsupported, "no counters")};
  card.sensors.energy_meters->push_back(
      {.value = EnergyCount{joules * 1'000'000, seconds * 1'000'000}});
  return card;
}

TEST(UnknownPower, HasAReasonAlsoInARecordingThatHoldsTheMetersFault) {
  const auto before = metered(100, 5).sensors;
  const auto watts = [&](std::uint64_t joules, std::uint64_t seconds) {
    return top::sensors_between(&before, metered(joules, seconds).sensors, false)
        .powers->at(0)
        .watts;
  };
  EXPECT_EQ(watts(158, 6), 58);
  for (const auto& faulty : {watts(100, 5), watts(100, 6), watts(3958, 6), watts(3, 6)}) {
    ASSERT_FALSE(faulty);
    EXPECT_THAT(faulty.error().reason, testing::HasSubstr("energy meter"));
  }
}

TEST(UnknownPower, LeavesTheMetricOutSoThatItsRateIsNotZero) {
  top::Accounts accounts;
  top::Sampler sampler;
  std::chrono::milliseconds elapsed{};
  const auto is_exported = [&](const CardState& card, int after_ms = 1000) {
    elapsed += std::chrono::milliseconds{after_ms};
    const auto sample = sampler.add({.elapsed = elapsed, .cards = {card}});
    accounts.post(sample, {});
    return !accounts.totals(sample).at(0).energy_uj.empty();
  };
  EXPECT_TRUE(is_exported(metered(0, 1)));
  EXPECT_TRUE(is_exported(metered(58, 2)));
  EXPECT_TRUE(is_exported(metered(58, 2), 20)) << "between two ticks of the meter";
  EXPECT_FALSE(is_exported(metered(58, 2)));
  EXPECT_TRUE(is_exported(metered(116, 3)));
}

TEST(UnknownPower, IsADashInIntelGpuTopsTextAndKeepsItsColumn) {
  top::igt::Formatter formatter{top::igt::Style::text, false, false};
  top::igt::Record record{.has_gpu_meter = true};
  EXPECT_THAT(formatter.next(record), testing::EndsWith(" -    0.00 \n"));
  record.gpu_watts = 58;
  EXPECT_THAT(formatter.next(record), testing::EndsWith(" 58.00    0.00 \n"));
}

}  // namespace
}  // namespace zes::test
