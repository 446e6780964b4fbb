// What xe's own code makes of each thing that GuC may do. Without these, the product's tests could
// pass on a kinder kernel than the real one.

#include "kernel/stand_in.hpp"

#include <gmock/gmock.h>

#include <cerrno>
#include <chrono>
#include <functional>
#include <future>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "kernel/perf_event.hpp"
#include "support/temp_dir.hpp"

namespace zes::test {
namespace {

constexpr double share_slack = 0.001;

// The guest leaps over idle time, so this takes none.
void let_ten_seconds_pass() { std::this_thread::sleep_for(std::chrono::seconds{10}); }

double share_over_time(const Counter& counter) {
  let_ten_seconds_pass();
  return counter.share();
}

int errno_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::system_error& error) {
    return error.code().value();
  }
  return 0;
}

class XeStandIn : public testing::Test {
 protected:
  Counter active(unsigned function) { return {card, {XeEvent::active_ticks, ccs1, function}}; }
  Counter total(unsigned function) { return {card, {XeEvent::total_ticks, ccs1, function}}; }

  // Each takes ten seconds.
  double active_share(unsigned function) { return share_over_time(active(function)); }
  double total_share(unsigned function) { return share_over_time(total(function)); }

  // The PF is running at xe's last read of it, and idle when two VFs come.
  void enable_vfs_after_the_pf_ran() {
    card.set_vfs(0);
    card.set_load(0, ccs1, 500);
    active(0).count();
    card.set_load(0, ccs1, 0);
    card.set_vfs(2);
  }

  StandIn card;
  const StandInEngine& ccs1 = card.engine("ccs1");
};

TEST_F(XeStandIn, LooksLikeAnIntelGpuWhoseVfsAreUnbound) {
  namespace fs = std::filesystem;
  card.set_vfs(2);
  for (const auto& device : {card.sysfs(), card.sysfs() / "virtfn1"}) {
    EXPECT_EQ(read_file(device / "vendor"), "0x8086\n");
    EXPECT_EQ(read_file(device / "device"), "0xe211\n");
    EXPECT_EQ(read_file(device / "class"), device == card.sysfs() ? "0x030000\n" : "0x038000\n");
  }
  EXPECT_EQ(fs::read_symlink(card.sysfs() / "driver").filename(), "xe");
  EXPECT_FALSE(fs::exists(card.sysfs() / "virtfn1/driver"));
  for (const char* name : {"tile0/gt0", "tile0/gt1", "drm/card0", "drm/renderD128"}) {
    EXPECT_TRUE(fs::is_directory(card.sysfs() / name)) << name;
  }
}

TEST_F(XeStandIn, EachGtCountsOnItsOwnClock) {
  const auto& vcs1 = card.engine("vcs1");
  ASSERT_NE(vcs1.clock_hz, ccs1.clock_hz);
  card.set_load(0, ccs1, 300);
  card.set_load(0, vcs1, 700);
  const auto main = active(0);
  const Counter media{card, {XeEvent::active_ticks, vcs1}};
  let_ten_seconds_pass();
  EXPECT_NEAR(main.share(), 0.3, share_slack);
  EXPECT_NEAR(media.share(), 0.7, share_slack);
}

TEST_F(XeStandIn, TotalsAreScaledByQuota) {
  card.set_vfs(2);
  card.set_quantum_ms(0, 64);
  card.set_quantum_ms(1, 32);
  card.set_quantum_ms(2, 32);
  card.set_load(1, ccs1, 1000);
  const auto pf_total = total(0);
  const auto busy_total = total(1);
  const auto idle_total = total(2);
  const auto busy = active(1);
  let_ten_seconds_pass();
  EXPECT_NEAR(pf_total.share(), 0.5, share_slack);
  EXPECT_NEAR(idle_total.share(), 0.25, share_slack);
  EXPECT_NEAR(busy.share() / busy_total.share(), 4, 4 * share_slack);
}

TEST_F(XeStandIn, ATotalTakesTheRatioOfTheMomentItIsRead) {
  card.set_vfs(1);
  const auto counter = total(1);
  let_ten_seconds_pass();
  card.set_quantum_ms(0, 48);
  EXPECT_NEAR(counter.share(), 0.25, share_slack);
}

TEST_F(XeStandIn, FunctionZeroIsTheDeviceAndThenThePfAlone) {
  card.set_load(0, ccs1, 100);
  const auto device_total = total(0);
  let_ten_seconds_pass();
  EXPECT_NEAR(device_total.share(), 1, share_slack);

  card.set_vfs(1);
  card.set_load(1, ccs1, 600);
  const auto pf = active(0);
  const auto pf_total = total(0);
  let_ten_seconds_pass();
  EXPECT_NEAR(pf.share(), 0.1, share_slack);
  EXPECT_NEAR(pf_total.share(), 0.5, share_slack);
}

TEST_F(XeStandIn, DisabledVfsMirrorTheDeviceWhileThereAreNoVfs) {
  card.set_load(0, ccs1, 400);
  const auto mirror = active(7);
  const auto mirror_total = total(7);
  let_ten_seconds_pass();
  EXPECT_NEAR(mirror.share(), 0.4, share_slack);
  EXPECT_NEAR(mirror_total.share(), 1, share_slack);
}

TEST_F(XeStandIn, DisabledVfsReadZeroBesideEnabledOnes) {
  card.set_vfs(2);
  card.set_load(0, ccs1, 400);
  const auto disabled = active(3);
  const auto disabled_total = total(3);
  let_ten_seconds_pass();
  EXPECT_EQ(disabled.count(), 0);
  EXPECT_EQ(disabled_total.count(), 0);
}

TEST_F(XeStandIn, CountsFallWhenVfsCome) {
  card.set_load(0, ccs1, 500);
  let_ten_seconds_pass();
  const auto pf = active(0);
  const auto disabled = active(5);
  card.set_vfs(2);
  // Each loses the 5 s or more that it had counted before it was opened.
  EXPECT_LT(pf.seconds(), -4);
  EXPECT_LE(disabled.seconds(), -5);
}

TEST_F(XeStandIn, CountsLeapWhenVfsGo) {
  card.set_vfs(2);
  card.set_load(2, ccs1, 500);
  const auto idle_pf = active(0);
  let_ten_seconds_pass();
  ASSERT_EQ(idle_pf.count(), 0);
  card.set_vfs(0);
  EXPECT_NEAR(idle_pf.seconds(), 5, 0.5);  // the VF's work, which the device's count includes
}

TEST_F(XeStandIn, AStaleRunningFlagShowsConstantBusyUntilALateJump) {
  card.set_vfs(2);
  card.set_load(1, ccs1, 500);
  let_ten_seconds_pass();
  active(1).count();  // the driver sees 5 s, and a running engine
  card.set_vfs(0);
  card.delay_first_update_ms(15'000);
  card.set_vfs(2);

  const auto opened_since = active(1);
  const auto never_ran = active(2);
  let_ten_seconds_pass();
  EXPECT_NEAR(opened_since.share(), 1, share_slack);  // though the new VF is idle
  let_ten_seconds_pass();
  // It loses those 5 s, and the second that the PCI core takes to disable VFs.
  EXPECT_NEAR(opened_since.seconds(), -6, 0.5);
  EXPECT_EQ(never_ran.count(), 0);
}

TEST_F(XeStandIn, AFractionalTotalGainsAtEachRead) {
  constexpr int reads = 1000;
  const auto gain_us_a_read = [&](double ratio) {
    const auto counter = total(0);
    for (int i = 0; i < reads; ++i) {
      counter.count();
      ::usleep(i % 53);  // at an even pace, every read could leave the same remainder
    }
    const auto share = counter.share();
    return 1e6 * counter.seconds() * (1 - ratio / share) / reads;
  };
  EXPECT_NEAR(gain_us_a_read(1), 0, 0.1);
  card.set_vfs(2);
  // A remainder of 0 to 32767 is taken for nanoseconds, and scaled by the ratio.
  EXPECT_NEAR(gain_us_a_read(1.0 / 3), 16.4 / 3, 2);
}

TEST_F(XeStandIn, BothCountersRunAtGucsRate) {
  for (const double rate : {1.0, 2.0, 0.5}) {
    card.unbind();
    card.rebind();
    card.set_tick_rate(rate);
    card.set_load(0, ccs1, 300);
    EXPECT_NEAR(active_share(0), 0.3 * rate, share_slack);
    EXPECT_NEAR(total_share(0), rate, share_slack);
  }
}

TEST_F(XeStandIn, CountersStandStillUntilGucsFirstWrite) {
  card.delay_first_update_ms(15'000);
  for (const unsigned vfs : {0, 1}) {
    SCOPED_TRACE(vfs);
    card.set_vfs(vfs);
    card.set_load(vfs, ccs1, 300);
    const auto busy = active(vfs);
    const auto entitled = total(vfs);
    let_ten_seconds_pass();
    EXPECT_EQ(busy.count(), 0);
    EXPECT_EQ(entitled.count(), 0);
    let_ten_seconds_pass();
    EXPECT_NEAR(busy.seconds(), 0.3 * 20, 0.1);              // nothing of it is lost
    EXPECT_NEAR(entitled.seconds(), 10.0 / (vfs + 1), 0.1);  // only since the last read
  }
}

TEST_F(XeStandIn, AFunctionThatRanIsIdleAfterVfsComeIfGucWritesIdleRecords) {
  enable_vfs_after_the_pf_ran();
  EXPECT_EQ(active_share(0), 0);
}

TEST_F(XeStandIn, AFunctionThatRanIsStuckAfterVfsComeUntilItWorks) {
  for (const auto extent : {IdleRecord::ratio_only, IdleRecord::nothing}) {
    SCOPED_TRACE(static_cast<int>(extent));
    card.set_idle_record(extent);
    enable_vfs_after_the_pf_ran();
    card.set_load(1, ccs1, 300);
    EXPECT_NEAR(active_share(0), 1, share_slack);
    EXPECT_NEAR(active_share(1), 0.3, share_slack);
    EXPECT_EQ(active_share(2), 0);
    EXPECT_NEAR(total_share(0), extent == IdleRecord::nothing ? 0 : 1.0 / 3, share_slack);

    card.set_load(0, ccs1, 100);
    card.set_load(0, ccs1, 0);
    EXPECT_EQ(active_share(0), 0);
    EXPECT_NEAR(total_share(0), 1.0 / 3, share_slack);
  }
}

TEST_F(XeStandIn, FunctionsCountOnAfterAGtResetIfGucKeepsTheirBuffer) {
  card.set_vfs(2);
  card.set_load(1, ccs1, 300);
  card.reset_gts();
  card.set_load(1, ccs1, 0);
  card.set_load(2, ccs1, 200);
  EXPECT_EQ(active_share(1), 0);
  EXPECT_NEAR(active_share(2), 0.2, share_slack);
}

TEST_F(XeStandIn, FunctionsAreStuckAfterAGtResetIfGucForgetsTheirBuffer) {
  card.forget_functions_at_reset(true);
  card.set_vfs(2);
  card.set_load(1, ccs1, 300);
  card.reset_gts();
  card.set_load(1, ccs1, 0);
  card.set_load(2, ccs1, 200);
  EXPECT_NEAR(active_share(1), 1, share_slack);
  EXPECT_EQ(active_share(2), 0);
  EXPECT_NEAR(total_share(2), 1.0 / 3, share_slack);  // the last ratio is still there

  card.set_vfs(0);
  card.set_vfs(2);
  EXPECT_EQ(active_share(1), 0);
}

TEST_F(XeStandIn, TheDeviceCountsOnAfterAGtResetFromGucsFirstWrite) {
  card.forget_functions_at_reset(true);
  card.set_load(0, ccs1, 300);
  active(0).count();
  card.delay_first_update_ms(15'000);
  card.reset_gts();
  EXPECT_NEAR(active_share(0), 1, share_slack);
  let_ten_seconds_pass();
  EXPECT_NEAR(active_share(0), 0.3, share_slack);
}

TEST_F(XeStandIn, AnUnlimitedQuantumHasTheRatioThatGucGivesIt) {
  card.set_vfs(1);
  card.set_quantum_ms(1, 0);
  EXPECT_EQ(total_share(1), 0);
  for (const double ratio : {0.5, 1.0}) {
    card.set_unlimited_ratio(ratio);
    EXPECT_NEAR(total_share(1), ratio, share_slack);
  }
}

TEST_F(XeStandIn, ASkewedStampShiftsTheCountWhileAFunctionRuns) {
  const double wrap_s = 0x1p32 / ccs1.clock_hz;  // xe extrapolates in 32 bits
  for (const auto& [skew_us, shift_s] :
       {std::pair{0, 0.0}, {-100'000, 0.1}, {100'000, wrap_s - 0.1}}) {
    card.skew_stamps_us(skew_us);
    const auto counter = active(0);
    card.set_load(0, ccs1, 1);
    EXPECT_NEAR(counter.seconds(), shift_s, 0.001) << skew_us;
    card.set_load(0, ccs1, 0);
    EXPECT_NEAR(counter.seconds(), 0, 0.001) << skew_us;
  }
}

TEST_F(XeStandIn, InRoundsALoadComesInBurstsThatXeExtrapolates) {
  card.set_load(0, ccs1, 300);
  const auto shares_of_milliseconds = [&] {
    std::vector<double> shares;
    for (int i = 0; i < 200; ++i) {
      const auto counter = active(0);
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
      shares.push_back(counter.share());
    }
    return shares;
  };
  const auto near = [](double share) { return testing::DoubleNear(share, 0.05); };
  EXPECT_THAT(shares_of_milliseconds(), testing::Each(near(0.3)));
  card.run_in_rounds_us(20'000);
  EXPECT_THAT(shares_of_milliseconds(), testing::IsSupersetOf({near(0), near(1)}));
  EXPECT_NEAR(active_share(0), 0.3, share_slack);
}

TEST_F(XeStandIn, EveryFunctionMirrorsTheDeviceIfTheFirmwareRefuses) {
  card.refuse_function_counters(true);
  card.set_vfs(2);
  card.set_load(0, ccs1, 100);
  card.set_load(1, ccs1, 300);
  for (const unsigned function : {0, 1, 2, 3}) {
    const auto mirror = active(function);
    const auto mirror_total = total(function);
    let_ten_seconds_pass();
    EXPECT_NEAR(mirror.share(), 0.4, share_slack) << function;
    EXPECT_NEAR(mirror_total.share(), 1, share_slack) << function;
  }
}

TEST_F(XeStandIn, AHeldChangeBlocksReadersOfTheVfCountButNotOfCounters) {
  card.set_load(0, ccs1, 400);
  const auto mirror = active(1);
  card.hold_vfs(true);
  auto change = std::async(std::launch::async, [&] { card.set_vfs(2); });
  let_ten_seconds_pass();
  auto count = std::async(std::launch::async, read_file, card.sysfs() / "sriov_numvfs");
  EXPECT_EQ(count.wait_for(std::chrono::seconds{10}), std::future_status::timeout);
  EXPECT_TRUE(std::filesystem::exists(card.sysfs() / "virtfn1"));
  EXPECT_NEAR(mirror.share(), 0.4, share_slack);
  card.hold_vfs(false);
  change.get();
  EXPECT_EQ(count.get(), "2\n");
}

TEST_F(XeStandIn, ListsThePrioritiesAndMarksOne) {
  card.set_pf_priority("normal");
  const auto admin = card.sysfs() / "sriov_admin";
  EXPECT_EQ(read_file(admin / "pf/profile/sched_priority"), "low [normal] high\n");
  EXPECT_EQ(read_file(admin / "vf1/profile/sched_priority"), "[low] normal\n");
}

TEST_F(XeStandIn, OpenRefusesWhatXeRefuses) {
  const auto& rcs0 = card.engine("rcs0");
  const StandInEngine paging_engine{EngineId::parse("bcs1").value()};
  EXPECT_EQ(open_error(card, {.engine = ccs1, .function = 7}), 0);
  EXPECT_EQ(open_error(card, {.engine = ccs1, .function = 8}), ENOENT);
  EXPECT_EQ(open_error(card, {.engine = {ccs1.id, /*gt=*/1}}), ENOENT);
  EXPECT_EQ(open_error(card, {.engine = paging_engine}), ENOENT);
  EXPECT_EQ(open_error(card, {XeEvent{6}, rcs0}), ENOENT);
  EXPECT_EQ(open_error(card, {XeEvent::c6_residency, rcs0}), 0);
  EXPECT_EQ(open_error(card, {XeEvent::c6_residency, {rcs0.id, /*gt=*/2}}), ENOENT);
  EXPECT_EQ(open_error(card, {XeEvent::c6_residency, ccs1}), ENOENT);
  EXPECT_EQ(open_error(card, {XeEvent::c6_residency, rcs0, 1}), ENOENT);
  EXPECT_EQ(open_error(card, {.engine = ccs1, .cpu = -1}), EINVAL);
  EXPECT_EQ(open_error(card, {.engine = ccs1, .sample_period = 1000}), EINVAL);
}

TEST_F(XeStandIn, EveryReadAddsToAFrequency) {
  const Counter frequency{card, {XeEvent::actual_frequency, card.engine("rcs0")}};
  EXPECT_EQ(frequency.count(), 2400);
  EXPECT_EQ(frequency.count(), 4800);
}

TEST_F(XeStandIn, ReadsSucceedWithFrozenValuesAfterAnUnbind) {
  card.set_load(0, ccs1, 500);
  const auto counter = active(0);
  let_ten_seconds_pass();
  const auto last = counter.count();
  ASSERT_GT(last, 0);
  card.unbind();
  let_ten_seconds_pass();
  EXPECT_EQ(counter.count(), last);
}

TEST_F(XeStandIn, AnOpenEventKeepsTheNodesNumberTakenOverARebind) {
  const auto node_after_a_rebind_is = [&](const char* name) {
    card.unbind();
    card.rebind();
    return std::filesystem::exists(card.sysfs() / "drm" / name);
  };
  {
    const auto counter = active(0);
    EXPECT_TRUE(node_after_a_rebind_is("renderD129"));
  }
  EXPECT_TRUE(node_after_a_rebind_is("renderD128"));
}

TEST_F(XeStandIn, RefusesLoadsThatNoCardCouldHave) {
  card.set_vfs(1);
  card.set_load(0, ccs1, 600);
  EXPECT_EQ(errno_of([&] { card.set_load(1, ccs1, 401); }), ERANGE);
  EXPECT_EQ(errno_of([&] { card.set_load(2, ccs1, 1); }), ENODEV);
  EXPECT_EQ(errno_of([&] { card.set_load(0, {EngineId::parse("1:ccs1").value()}, 1); }), ENOENT);
}

}  // namespace
}  // namespace zes::test
