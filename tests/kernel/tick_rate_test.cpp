// What the product makes of xe's total ticks: rates, refusals and entitlements.

#include <gmock/gmock.h>
#include <sys/mount.h>

#include <nlohmann/json.hpp>

#include "kernel/direct_reader.hpp"
#include "kernel/loads.hpp"
#include "support/process.hpp"

namespace zes::test {
namespace {

using namespace std::chrono_literals;
using testing::ContainsRegex;

class TotalTicks : public testing::Test {
 protected:
  static constexpr std::size_t vcs0 = 2;
  static constexpr std::size_t ccs0 = 6;

  // Unequal, so that every ratio leaves a remainder.
  void enable_vfs(unsigned vfs) {
    card.set_vfs(vfs);
    for (unsigned function = 0; function <= vfs; ++function)
      card.set_quantum_ms(function, 7 + function);
  }

  // Of the last function on rcs0, in zes-top's first interval.
  double first_share(unsigned permille) const {
    card.set_load(card.vfs(), card.engines()[0], permille);
    const auto sample = nlohmann::json::parse(run({ZES_TOP, "--json", "-n", "1"}).out);
    return sample["devices"][0]["functions"][card.vfs()]["engines"][0].at("busy");
  }

  static void expect_doctor(int status, const std::string& pattern) {
    const auto outcome = run({ZES_TOP, "doctor", "-d", "0"});
    EXPECT_EQ(outcome.status, status) << outcome.out;
    EXPECT_THAT(outcome.out, ContainsRegex(pattern));
  }

  void expect_100_sound_starts() const {
    for (int start = 0; start < 100; ++start) {
      const auto backend = sysfs::open_backend({}).value();
      const auto found = backend->scan().value().cards.at(0);
      RawCounters raw;
      ASSERT_TRUE(found->check_binding() && found->check_vf_counters() && found->read(raw));
      for (std::size_t i = 0; i < card.engines().size(); ++i) {
        ASSERT_EQ(raw.ticks_per_second.at(i), card.engines()[i].clock_hz) << "start " << start;
      }
    }
  }

  StandIn card;
};

// With all VFs enabled, only the entitlements can show a refusal.
TEST_F(TotalTicks, GiveNoFalseRefusalOrRateIn100Starts) {
  enable_vfs(7);
  expect_100_sound_starts();
  ASSERT_EQ(::mount("none", "/dev/dri", "tmpfs", 0, nullptr), 0);
  expect_100_sound_starts();
  EXPECT_EQ(::umount("/dev/dri"), 0);
}

TEST_F(TotalTicks, GiveTheSameEntitlementAt1KilohertzAnd1Hertz) {
  enable_vfs(2);
  card.set_load(1, card.engines()[0], 1000);
  for (const auto pause : {1ms, 1000ms}) {
    DirectReader reader;
    reader.sweep(0);
    const auto before = reader.device().entitlements().read(1, 0).value();
    auto after = before;
    for (const auto end = Clock::now() + 2s; Clock::now() < end;) {
      std::this_thread::sleep_for(pause);
      after = reader.device().entitlements().read(1, 0).value();
    }
    const double use = static_cast<double>(after.active_us - before.active_us) /
                       static_cast<double>(after.entitled_us - before.entitled_us);
    EXPECT_NEAR(use, (7 + 8 + 9) / 8.0, half_a_point / 2) << pause.count() << " ms";
  }
}

TEST_F(TotalTicks, ThatRunFasterRaiseTheRateForTheFirstInterval) {
  card.set_tick_rate(2);
  EXPECT_NEAR(first_share(300), 0.3, half_a_point);
  card.set_load(0, card.engines()[0], 0);
  for (const unsigned vfs : {3, 7}) {
    card.set_vfs(0);
    enable_vfs(vfs);
    EXPECT_NEAR(first_share(300), 0.3, half_a_point) << vfs << " VFs";
  }
  expect_doctor(0, "ODD +GT 0.*shares go by the faster ticks");
}

TEST_F(TotalTicks, ThatRunSlowerLeaveTheRateAndAreOdd) {
  card.set_tick_rate(0.5);
  EXPECT_NEAR(first_share(300), 0.15, half_a_point);
  expect_doctor(0, "ODD +GT 0 +clock 19.20 MHz, total ticks 9.60");
}

TEST_F(TotalTicks, OfUnlimitedQuantaNeverRaiseTheRate) {
  card.set_unlimited_ratio(1);
  for (const unsigned vfs : {3, 7}) {
    card.set_vfs(0);
    card.set_vfs(vfs);
    for (unsigned function = 0; function <= vfs; ++function) card.set_quantum_ms(function, 0);
    EXPECT_NEAR(first_share(300), 0.3, half_a_point) << vfs << " VFs";
  }
  expect_doctor(0, "ODD +GT 0.*shares go by the clock");
}

TEST_F(TotalTicks, ThatCannotCorrectImpossibleSharesFailTheDoctor) {
  card.set_tick_rate(2);
  card.set_vfs(1);
  for (const unsigned function : {0, 1}) card.set_quantum_ms(function, 0);
  card.set_load(1, card.engines()[0], 900);
  expect_doctor(1, "FAIL +shares +the counters keep jumping");
}

TEST_F(TotalTicks, OfAnotherEngineShowARefusalIfTheFirstNeverWorks) {
  card.set_idle_record(IdleRecord::nothing);
  card.refuse_function_counters(true);
  enable_vfs(2);
  card.set_load(1, card.engines()[ccs0], 200);
  DirectReader reader;
  const auto apart = reader.device().meter().read_functions();
  ASSERT_FALSE(apart);
  EXPECT_THAT(apart.error().reason, ContainsRegex("refused"));
}

// Until then each function mirrors the load, and their sum is three times too high.
TEST_F(TotalTicks, ShowEachGtsRefusalOnceItWorks) {
  card.set_idle_record(IdleRecord::nothing);
  card.refuse_function_counters(true);
  enable_vfs(2);
  DirectReader reader;
  const auto share_in_a_second = [&](std::size_t engine) {
    const auto& handle = reader.device().engines().value()->physical()[engine];
    const auto read = [&] {
      return handle.activity(*reader.device().meter().read().value().ledger);
    };
    const auto before = read();
    std::this_thread::sleep_for(1s);
    const auto after = read();
    return static_cast<double>(after.activeTime - before.activeTime) /
           static_cast<double>(after.timestamp - before.timestamp);
  };
  ASSERT_NE(card.engines()[ccs0].gt, card.engines()[vcs0].gt);
  for (const auto engine : {ccs0, vcs0}) {
    EXPECT_EQ(share_in_a_second(engine), 0);
    card.set_load(1, card.engines()[engine], 200);
    for (int second = 0; second < 2; ++second) share_in_a_second(engine);
    EXPECT_NEAR(share_in_a_second(engine), 0.2, half_a_point) << "engine " << engine;
  }
}

TEST_F(TotalTicks, AreCheckedAsSoonAsALongIdleCardWorks) {
  card.set_idle_record(IdleRecord::nothing);
  card.set_tick_rate(2);
  DirectReader reader;
  for (int second = 0; second < 7; ++second) reader.measure(ccs0, 250ms);
  card.set_load(0, card.engines()[ccs0], 300);
  reader.measure(ccs0, 250ms);
  EXPECT_NEAR(reader.measure(ccs0, 250ms).total, 0.3, half_a_point);
}

TEST_F(TotalTicks, ThatStandStillAreNeitherARefusalNorALostCard) {
  card.delay_first_update_ms(1500);
  enable_vfs(7);
  DirectReader reader;
  EXPECT_THAT(reader.measure(0, 40ms).functions, testing::Each(0.0));
  card.set_load(2, card.engines()[0], 300);
  reader.measure(0, 40ms);
  EXPECT_NEAR(reader.measure(0, 40ms).functions[2].value(), 0.3, half_a_point);
}

}  // namespace
}  // namespace zes::test
