// Counters that follow the clock from a stale running flag (N1, N3, N9).

#include <gmock/gmock.h>

#include "device/device.hpp"
#include "unit/core/fake_card.hpp"

namespace zes::test {
namespace {

using namespace std::chrono_literals;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Optional;

// Two compute engines with the PF and three VFs, polled as often as the parameter says, in ms.
class Stuck : public testing::TestWithParam<int> {
 protected:
  using Share = std::optional<double>;  // none: its timestamp stood still
  using Loads = std::array<double, 4>;

  static constexpr std::size_t compute_all = 2;

  Stuck() { stats(0, 0); }

  zes_engine_stats_t stats(std::size_t handle, std::optional<std::uint32_t> function) {
    const auto& engine = device.engines().value()->all()[handle];
    const auto reading = device.meter().read_functions().value();
    return function ? engine.activity(*reading.ledger, *function)
                    : engine.activity(*reading.ledger);
  }

  std::vector<zes_engine_stats_t> sweep(std::size_t handle) {
    return {stats(handle, 0), stats(handle, 1), stats(handle, 2), stats(handle, 3),
            stats(handle, {})};
  }

  // What ccs0's raw counters show for some seconds. Gives each function's share, then the total.
  std::vector<Share> show(const Loads& raw, int seconds = 1, std::size_t handle = 0) {
    const auto before = sweep(handle);
    for (int ms = 0; ms < seconds * 1000; ms += GetParam()) {
      card->time += std::chrono::milliseconds{GetParam()};
      for (std::uint32_t f = 0; f < 4; ++f) card->add_busy_us(0, f, raw.at(f) * GetParam() * 1000);
      card->add_busy_us(1, 3, vf3_on_ccs1 * GetParam() * 1000);
      sweep(handle);
    }
    std::vector<Share> shares;
    for (auto from = before.begin(); const auto& to : sweep(handle)) {
      const auto time_us = static_cast<double>(to.timestamp - from->timestamp);
      const auto busy_us = static_cast<double>(to.activeTime - from++->activeTime);
      EXPECT_LE(busy_us, time_us);
      shares.push_back(time_us == 0 ? Share{} : busy_us / time_us);
    }
    return shares;
  }

  // One reading whose thread is held up between the counters and the clock, while the PF on ccs0
  // and VF 3 on ccs1 run with the clock. The next reading makes up for it.
  void stamp_late(std::chrono::microseconds delay) {
    card->time += delay;
    stats(0, 0);
    card->add_busy_us(0, 0, static_cast<double>(delay.count()));
    card->add_busy_us(1, 3, static_cast<double>(delay.count()));
  }

  static auto is(double share) { return Optional(DoubleNear(share, 0.005)); }
  static constexpr auto unknown = std::nullopt;

  std::shared_ptr<FakeCard> card = std::make_shared<FakeCard>(
      std::vector<EngineId>{{0, EngineClass::compute, 0}, {0, EngineClass::compute, 1}}, 3);
  Device device{card};
  double vf3_on_ccs1 = 0;
};

INSTANTIATE_TEST_SUITE_P(PollingMs, Stuck, testing::Values(1, 40, 1000),
                         testing::PrintToStringParamName());

TEST_P(Stuck, OnlyThatFunctionIsUnknownAndItIsNotBilled) {
  show({1, 0.3});
  EXPECT_THAT(show({1, 0.3}), ElementsAre(unknown, is(0.3), is(0), is(0), is(0.3)));
  EXPECT_LE(stats(0, 0).activeTime, 7000U);  // until VF 1 has worked for 2 ms
  EXPECT_NEAR(static_cast<double>(stats(0, 1).activeTime), 600'000, 10);
  EXPECT_EQ(device.meter().discontinuities(), 0U);
}

TEST_P(Stuck, ALightLoadOfAnotherIsEnough) {
  show({0, 0.03, 1});
  EXPECT_THAT(show({0, 0.03, 1}), ElementsAre(is(0), is(0.03), unknown, is(0), is(0.03)));
}

TEST_P(Stuck, ItStaysUnknownOnAnIdleEngineAndThroughXesWrap) {
  show({1, 0.3});
  EXPECT_THAT(show({1}, 3), ElementsAre(unknown, is(0), is(0), is(0), is(0)));
  card->raw.ticks[0] -= std::uint64_t{1} << 32;
  EXPECT_THAT(show({1}, 3), ElementsAre(unknown, is(0), is(0), is(0), is(0)));
  EXPECT_EQ(device.meter().discontinuities(), 0U);
}

TEST_P(Stuck, ItsJumpToLifeCostsTheOthersNothing) {
  show({1, 0.3}, 2);
  card->add_busy_us(0, 0, -2e6);
  EXPECT_THAT(show({0.2, 0.3})[1], is(0.3));
  EXPECT_THAT(show({0.2, 0.3}), ElementsAre(is(0.2), is(0.3), is(0), is(0), is(0.5)));
  EXPECT_EQ(device.meter().discontinuities(), 0U);
}

TEST_P(Stuck, OneThatWasAliveIsFoundTooAsAfterAGtReset) {
  show({0.4, 0.3});
  show({1, 0.3});
  EXPECT_THAT(show({1, 0.3}), ElementsAre(unknown, is(0.3), is(0), is(0), is(0.3)));
  EXPECT_THAT(show({1}, 2)[0], unknown);
  EXPECT_LE(stats(0, 0).activeTime, 400'000U + 100'000);  // N8
}

TEST_P(Stuck, OneThatIsAloneOnItsEngineIsFoundWithOthersOfThatMoment) {
  vf3_on_ccs1 = 0.5;
  show({0.4, 0.3});
  vf3_on_ccs1 = 1;
  show({1, 1}, 2);
  EXPECT_THAT(show({1, 1}, 1, 1), ElementsAre(is(0), is(0), is(0), unknown, is(0)));
}

TEST_P(Stuck, TwoAreBothUnknown) {
  show({1, 0.3, 1});
  EXPECT_THAT(show({1, 0.3, 1}), ElementsAre(unknown, is(0.3), unknown, is(0), is(0.3)));
}

TEST_P(Stuck, OneThatFillsTheEngineLaterIsBelieved) {
  show({1});
  show({1, 1});
  EXPECT_THAT(show({1, 1}), ElementsAre(unknown, is(1), is(0), is(0), is(1)));
}

TEST_P(Stuck, OneThatFillsTheEngineFromTheStartIsBelievedOnceItPauses) {
  show({1, 1});
  EXPECT_THAT(show({1, 1}), ElementsAre(unknown, unknown, is(0), is(0), is(0)));
  show({1, 0.98}, 6);
  EXPECT_THAT(show({1, 0.98}), ElementsAre(unknown, is(0.98), is(0), is(0), is(0.98)));
}

TEST_P(Stuck, AloneItTakesTheCardsProof) {
  card->unwritten_function = 2;
  EXPECT_THAT(show({0, 1, 1}), ElementsAre(is(0), is(1), unknown, is(0), is(1)));
  EXPECT_EQ(stats(0, 2).activeTime, 0U);
}

TEST_P(Stuck, TrueFullLoadsAreNot) {
  EXPECT_THAT(show({0, 1}, 5), ElementsAre(is(0), is(1), is(0), is(0), is(1)));
  EXPECT_LE(card->probes, 2);
  EXPECT_THAT(show({0.01, 0.99}, 5), ElementsAre(is(0.01), is(0.99), is(0), is(0), is(1)));
}

TEST_P(Stuck, AnothersJumpDoesNotCondemnATrueFullLoad) {
  show({0.5});
  show({1}, 2);
  card->add_busy_us(0, 1, 300'000);
  show({1}, 2);
  EXPECT_THAT(show({1})[0], is(1));
}

TEST_P(Stuck, AnothersSporadicWorkIsTakenForAJumpOnlyOnce) {
  const auto burst = [&] {
    card->add_busy_us(0, 1, 30'000);
    return show({1}, 3);
  };
  burst();
  burst();
  const auto billed_us = stats(0, 0).activeTime;
  EXPECT_THAT(burst(), ElementsAre(unknown, is(0.01), is(0), is(0), is(0.01)));
  EXPECT_EQ(stats(0, 0).activeTime, billed_us);
}

TEST_P(Stuck, ALateTimestampIsNoGtResetToATrueFullLoad) {
  vf3_on_ccs1 = 1;
  show({1}, 2);
  stamp_late(8ms);
  show({1}, 2);
  show({1, 0.3}, 2);
  EXPECT_THAT(show({1, 0.3})[0], unknown);
  EXPECT_THAT(show({1, 0.3}, 1, 1)[3], is(1));
}

// As when a program reads twice at its start.
TEST_P(Stuck, NorIsJitterInAShortFirstInterval) {
  card->time += 2ms;
  card->add_busy_us(0, 0, 1500);
  card->add_busy_us(1, 3, 1500);
  stats(0, 0);
  vf3_on_ccs1 = 1;
  show({1, 0.3}, 2);
  EXPECT_THAT(show({1, 0.3})[0], unknown);
  EXPECT_THAT(show({1, 0.3}, 1, 1)[3], is(1));
}

// N4
TEST_P(Stuck, AGroupIsUnknownWhileAnyOfItsEnginesIs) {
  show({1, 0.3}, 1, compute_all);
  card->add_busy_us(1, 0, 500);
  EXPECT_THAT(show({1, 0.3}, 1, compute_all),
              ElementsAre(unknown, is(0.15), is(0), is(0), is(0.15)));
  card->add_busy_us(0, 0, -2e6);
  show({0.2}, 1, compute_all);
  EXPECT_THAT(show({0.2}, 1, compute_all)[0], is(0.1));
}

using StuckAndSeldomRead = Stuck;
INSTANTIATE_TEST_SUITE_P(PollingMs, StuckAndSeldomRead, testing::Values(10'000),
                         testing::PrintToStringParamName());

TEST_P(StuckAndSeldomRead, IsUnknownFromItsFirstWholeIntervalUntilItIsAlive) {
  const auto pf_alone_unknown = ElementsAre(unknown, is(0.3), is(0), is(0), is(0.3));
  EXPECT_THAT(show({1, 0.3}, 10), pf_alone_unknown);
  card->add_busy_us(0, 0, -10e6);
  EXPECT_THAT(show({0.2, 0.3}, 10), pf_alone_unknown);
  EXPECT_THAT(show({0.2, 0.3}, 10), ElementsAre(is(0.2), is(0.3), is(0), is(0), is(0.5)));

  EXPECT_THAT(show({1, 0.3}, 10), pf_alone_unknown);  // as after a GT reset
  EXPECT_EQ(stats(0, 0).activeTime, 2'000'000U);
}

}  // namespace
}  // namespace zes::test
