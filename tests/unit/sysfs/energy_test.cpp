// What a Sysman client computes from hwmon's meters, at times that the test sets.

#include <gmock/gmock.h>

#include "device/energy_tally.hpp"
#include "unit/sysfs/machine.hpp"

namespace zes::test {
namespace {

class HwmonMeter : public Machine {
 protected:
  using Limits = std::vector<std::pair<std::string, std::uint64_t>>;  // in watts
  static constexpr std::optional<double> unknown{};

  void fit(const Limits& limits = {{"power1_cap", 160}, {"power1_crit", 320}}) {
    if (!card) plug(b60);
    tree.remove(hwmon);
    tree.write(hwmon + "/name", "xe\n");
    tree.write(hwmon + "/energy1_input", "0\n");
    for (const auto& [name, watts] : limits) set_limit(name, watts);
    card = checked_card();
    tally.emplace(card->sensors()->energy_meters().value().at(0).bounds);
    last = tally->post(microjoules, now_us).value();
  }

  void set_limit(const std::string& name, std::uint64_t watts) {
    tree.write(hwmon + "/" + name, std::to_string(watts * 1'000'000));
  }

  // The mean since the last answer, after the meter has run at `watts`.
  std::optional<double> run(std::uint64_t watts, std::uint64_t ms = 1000) {
    microjoules += watts * ms * 1000;
    now_us += ms * 1000;
    const auto now = tally->post(microjoules, now_us);
    if (!now) return unknown;
    const auto before = std::exchange(last, *now);
    EXPECT_GE(now->microjoules, before.microjoules);
    EXPECT_GE(now->timestamp_us, before.timestamp_us);
    if (now->timestamp_us == before.timestamp_us) {
      EXPECT_EQ(now->microjoules, before.microjoules);
      return unknown;
    }
    return static_cast<double>(now->microjoules - before.microjoules) /
           static_cast<double>(now->timestamp_us - before.timestamp_us);
  }

  std::string hwmon = b60.dir() + "/hwmon/hwmon3";
  std::shared_ptr<Card> card;
  std::optional<EnergyTally> tally;
  std::uint64_t microjoules = 4'000'000'000;
  std::uint64_t now_us = 7'000'000;
  EnergyCount last;
};

TEST_F(HwmonMeter, ThatIsDeadGivesNoPowerAndSoonAReason) {
  fit();
  for (int second = 0; second < 3; ++second) EXPECT_EQ(run(0), unknown);
  EXPECT_TRUE(fails(tally->post(microjoules, now_us), Cause::unavailable, "stands still"));
}

TEST_F(HwmonMeter, ThatStallsIsRightAgainWhetherOrNotItCatchesUp) {
  for (const std::uint64_t seconds : {1, 5}) {
    for (const bool catches_up : {false, true}) {
      fit();
      EXPECT_EQ(run(58), 58);
      for (std::uint64_t second = 0; second < seconds; ++second) EXPECT_EQ(run(0), unknown);
      EXPECT_EQ(run(catches_up ? 58 * (seconds + 1) : 58), unknown);
      EXPECT_EQ(run(58), 58);
    }
  }
}

TEST_F(HwmonMeter, ThatStopsJustAfterAReadingIsNotTakenForAnIdleCard) {
  fit();
  EXPECT_EQ(run(58), 58);
  EXPECT_EQ(run(1), unknown);
  EXPECT_EQ(run(1), 1);  // it lasts, so it is true
  EXPECT_EQ(run(200), 200);
  EXPECT_EQ(run(9), 9);
}

TEST_F(HwmonMeter, ThatJumpsLosesOnlyThatInterval) {
  for (const auto& limits :
       {Limits{}, Limits{{"power1_cap", 160}}, Limits{{"power2_max", 160}},
        Limits{{"power1_rated_max", 160}, {"power1_max", 0}}, Limits{{"power1_crit", 320}}}) {
    for (const std::uint64_t ms : {10, 100, 1000, 60'000}) {
      for (const std::uint64_t watts : {1800, 3858, 4'000'000}) {
        fit(limits);
        EXPECT_EQ(run(58, ms), 58);
        EXPECT_EQ(run(watts, ms), unknown) << watts << " W for " << ms << " ms";
        EXPECT_EQ(run(58, ms), 58);
      }
    }
    EXPECT_EQ(run(480), unknown);
    EXPECT_EQ(run(58), 58);
  }
}

TEST_F(HwmonMeter, ThatStartsAgainOrWrapsLosesOnlyThatInterval) {
  for (const std::uint64_t start : {0, 1, 20'000'000}) {
    fit();
    const auto first = last;
    EXPECT_EQ(run(58), 58);
    microjoules = start;
    EXPECT_EQ(run(0), unknown);
    EXPECT_EQ(run(58), 58);
    EXPECT_EQ(last.microjoules - first.microjoules, 116'000'000U);
    EXPECT_EQ(last.timestamp_us - first.timestamp_us, 2'000'000U);
  }
}

TEST_F(HwmonMeter, KeepsBurstsAndDrawsThatLast) {
  fit({{"power1_max", 120}});
  EXPECT_EQ(run(58), 58);
  EXPECT_EQ(run(280), 280);
  EXPECT_EQ(run(500), unknown);
  EXPECT_EQ(run(510), 510);

  fit();
  EXPECT_EQ(run(310), 310);
  EXPECT_EQ(run(500), unknown);
  EXPECT_EQ(run(500), unknown);
  set_limit("power1_crit", 600);
  EXPECT_EQ(run(500), 500);
}

TEST_F(HwmonMeter, NeverGivesKilowattsWhateverItsLimitsSay) {
  fit({{"power1_max", 4095}, {"power1_crit", 4095}});
  for (int second = 0; second < 3; ++second) EXPECT_EQ(run(1200), unknown);
}

TEST_F(HwmonMeter, ThatIsPolledFasterThanItTicksGivesOnlyTrueMeans) {
  for (const int polls_per_tick : {2, 10, 50}) {
    fit();
    std::vector<double> seen;
    // The first reading falls just before a tick.
    for (int poll = polls_per_tick - 1; poll <= 12 * polls_per_tick; ++poll) {
      const auto watts = run(poll % polls_per_tick == 0 ? 58 * polls_per_tick : 0, 10);
      if (watts) seen.push_back(*watts);
    }
    EXPECT_THAT(seen, testing::AllOf(testing::SizeIs(testing::Ge(4)), testing::Each(58)));
  }
}

TEST_F(HwmonMeter, WhoseTickComesLateLosesNothing) {
  fit();
  EXPECT_EQ(run(200, 20), 200);
  EXPECT_EQ(run(500, 20), unknown);
  EXPECT_EQ(run(100, 20), 300);
}

}  // namespace
}  // namespace zes::test
