// xe on hosts that lack something: descriptors, rights, a render node, or the engines of before.

#include <algorithm>

#include "unit/sysfs/xe_machine.hpp"

namespace zes::test {
namespace {

using XeEntitlement = XeMachine;
using XeSchedule = XeMachine;
using XeRights = XeMachine;
using XeWithoutANode = XeMachine;
using XeEngineChange = XeMachine;

// Nine engines and 63 VFs.
struct XeDescriptors : XeMachine {
  XeDescriptors() {
    ::getrlimit(RLIMIT_NOFILE, &limits);
    b60.engines.insert(b60.engines.end(), {{0, 4, 1}, {0, 4, 2}, {1, 3, 0}, {1, 3, 1}});
    start_with(63);
  }
  ~XeDescriptors() override { ::setrlimit(RLIMIT_NOFILE, &limits); }

  void set_limit(rlim_t count) const {
    const rlimit lower{.rlim_cur = count, .rlim_max = limits.rlim_max};
    ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &lower), 0);
  }

  rlimit limits{};
};

TEST_F(XeDescriptors, ActivityFitsUnder1024AndOutlivesEntitlementThatDoesNot) {
  set_limit(1024);
  const auto before = open_descriptors();
  EXPECT_TRUE(fails(card->read_entitled(raw), Cause::exhausted, "need 576 descriptors"));
  ASSERT_TRUE(card->read(raw));
  const auto epoch = raw.epoch;
  EXPECT_TRUE(fails(card->read_entitled(raw), Cause::exhausted, "limit of 1024"));
  ASSERT_TRUE(card->read(raw));
  EXPECT_EQ(raw.epoch, epoch);
  expect_to_settle_at(before + 576);
}

TEST_F(XeDescriptors, TheLastOnesAreNeverTakenAndAHigherLimitNeedsNoRestart) {
  const auto before = open_descriptors();
  const auto enough = before + 576 + 48;
  for (const auto limit : {before + 20, enough - 8}) {
    set_limit(limit);
    EXPECT_TRUE(fails(card->read(raw), Cause::exhausted, "LimitNOFILE=) to 1024"));
    EXPECT_EQ(open_descriptors(), before);
  }
  for (const auto& group : kernel->groups) EXPECT_LE(group.events.size(), 4U);
  set_limit(enough);
  EXPECT_TRUE(card->read(raw));
}

TEST_F(XeEntitlement, OpensWhenAskedAndHasItsOwnEpoch) {
  start_with(2);
  expect_to_settle_at(open_descriptors() + 15);
  const auto active_epoch = raw.epoch;
  const auto before = open_descriptors();
  ASSERT_TRUE(card->read_entitled(raw));
  EXPECT_EQ(open_descriptors() - before, 15U);
  ASSERT_EQ(raw.ticks.size(), 15U);
  EXPECT_GT(std::ranges::min(raw.ticks), 0U);  // on an idle card

  const auto epoch = raw.epoch;
  kernel->read_error = EIO;
  std::this_thread::sleep_for(sysfs::least_rate_window);
  EXPECT_TRUE(fails(card->read_entitled(raw), Cause::failed, "cannot read"));
  EXPECT_EQ(open_descriptors(), before);
  kernel->read_error = 0;
  ASSERT_TRUE(card->read_entitled(raw));
  EXPECT_NE(raw.epoch, epoch);
  ASSERT_TRUE(card->read(raw));
  EXPECT_EQ(raw.epoch, active_epoch);

  change_vfs(1);
  ASSERT_TRUE(card->check_binding() && card->read_entitled(raw));
  EXPECT_EQ(raw.ticks.size(), 10U);
}

TEST_F(XeSchedule, ComesFromSriovAdminAndEachValueFailsAlone) {
  start_with(2);
  EXPECT_TRUE(fails(card->schedule(1).quantum_ms, Cause::unsupported, "needs Linux 6.19"));
  tree.write(profile_file(0, "exec_quantum_ms"), "64\n");
  tree.write(profile_file(0, "sched_priority"), "low normal high\n");
  tree.write(profile_file(2, "sched_priority"), "low [normal]\n");
  EXPECT_EQ(card->schedule(0).quantum_ms.value(), 64U);
  EXPECT_TRUE(fails(card->schedule(0).priority, Cause::failed, "unexpected content"));
  EXPECT_TRUE(fails(card->schedule(2).quantum_ms, Cause::unsupported, "vf2/profile/exec_quantum"));
  EXPECT_EQ(card->schedule(2).priority.value(), "normal");
  tree.write(profile_file(2, "preempt_timeout_us"), "16000\n");
  EXPECT_EQ(card->schedule(2).preempt_timeout_us, 16000U);
  EXPECT_EQ(card->schedule(2).keeps_idle_turn, true);
  EXPECT_EQ(card->schedule(0).keeps_idle_turn, std::nullopt);
  EXPECT_EQ(card->source(Quantity::profile), "sysfs");
  EXPECT_EQ(card->source(Quantity::activity), "xe-pmu");
}

TEST_F(XeRights, TheRemedyGoesByWhatIsHeld) {
  start_with(0);
  kernel->open_error = EACCES;
  for (const auto& [level, held, remedy] :
       {std::tuple{"3", "0000004000000000", "CAP_PERFMON is already held, so lower"},
        {"3", "0000000000000000", "from 3 to 2 and grant CAP_PERFMON"},
        {"3", "000001ffffffffff", "user namespace"},
        {"2", "0000004000000000", "user namespace"},
        {"-1", "0000000000000000", "; allow perf events in the security policy"},
        {"?", "?", "run as root, grant CAP_PERFMON"}}) {
    tree.write("proc/sys/kernel/perf_event_paranoid", level);
    tree.write("proc/thread-self/status", fmt::format("Name:\tx\nCapEff:\t{}\nCapBnd:\t0\n", held));
    EXPECT_TRUE(fails(card->read(raw), Cause::permission, remedy));
  }
}

TEST_F(XeWithoutANode, ThePmuGivesEnginesTilesAndClocks) {
  b60.gts = {{0, 0, 24'000'000}, {1, 0, 25'000'000}, {2, 1, 19'200'000}, {3, 1, 12'500'000}};
  b60.engines = {{0, 0, 0}, {1, 2, 0}, {1, 2, 1}, {2, 4, 0}, {3, 3, 0}};
  const std::vector<EngineId> expected{{0, EngineClass::render, 0},
                                       {0, EngineClass::video, 0},
                                       {0, EngineClass::video, 1},
                                       {1, EngineClass::video_enhance, 0},
                                       {1, EngineClass::compute, 0}};
  start_with(2);
  tree.remove(b60.render_node());
  tree.remove(b60.dir() + "/tile1");  // that tile is found by the order of the GTs
  const auto before = open_descriptors();
  EXPECT_EQ(card->engines().value(), expected);
  ASSERT_TRUE(card->read(raw));
  EXPECT_EQ(raw.ticks_per_second, (std::vector{24e6, 25e6, 25e6, 12.5e6, 19.2e6}));
  expect_to_settle_at(before + 15);
}

TEST_F(XeWithoutANode, AnUnknownClockIsTakenAsMeasured) {
  b60.gts[0].clock_hz = 30'000'000;
  start_with(0);
  kernel->query_error = EACCES;
  ASSERT_TRUE(card->read(raw));
  EXPECT_NEAR(raw.ticks_per_second[0], 30e6, 2e6);
}

// N9
TEST_F(XeWithoutANode, TotalTicksThatStandStillGiveNoClock) {
  start_with(2);
  tree.remove(b60.render_node());
  firmware->entitlement = 0;
  EXPECT_TRUE(fails(card->read(raw), Cause::unsupported, "ticks; allow access to the card's"));
}

TEST_F(XeWithoutANode, AndWithoutPerfBothRemediesAreNamed) {
  start_with(0);
  tree.remove(b60.render_node());
  kernel->open_error = EACCES;
  EXPECT_TRUE(fails(card->engines(), Cause::permission, "pass /dev/dri in"));
  EXPECT_TRUE(fails(card->engines(), Cause::permission, "grant CAP_PERFMON"));
  kernel->open_error = 0;
  EXPECT_EQ(card->engines().value().size(), 5U);
}

TEST_F(XeEngineChange, AfterARebindEachHandleKeepsItsEngine) {
  start_with(0);
  ASSERT_TRUE(card->read(raw));
  tree.unbind(b60);
  // rcs0 is gone, ccs1 is new, and vcs0 and vcs1 are on another GT.
  b60.engines = {{0, 1, 0}, {0, 4, 0}, {0, 4, 1}, {0, 2, 0}, {0, 2, 1}};
  kernel->cards[0] = b60;
  tree.bind(b60);
  for (unsigned i = 0; i < 5; ++i) kernel->set_active_ticks(b60, b60.engines[i], 0, 1 + i);
  ASSERT_TRUE(card->check_binding() && card->read(raw));
  EXPECT_EQ(raw.ticks, (std::vector<std::uint64_t>{0, 1, 4, 5, 2}));
  EXPECT_EQ(raw.ticks_per_second[2], 19.2e6);
}

TEST_F(XeEngineChange, AnEngineThatCcsModeTookAwayIsIdle) {
  b60.engines = {{0, 4, 0}, {0, 4, 1}, {1, 2, 0}};
  start_with(1);
  ASSERT_TRUE(card->engines());
  kernel->cards[0].engines = {{0, 4, 0}, {1, 2, 0}};
  kernel->set_active_ticks(b60, {0, 4, 0}, 1, 9);
  ASSERT_TRUE(card->read(raw));
  EXPECT_EQ(raw.ticks, (std::vector<std::uint64_t>{0, 0, 0, 9, 0, 0}));
}

}  // namespace
}  // namespace zes::test
