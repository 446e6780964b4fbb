#include <fcntl.h>

#include "support/unique_fd.hpp"
#include "unit/sysfs/machine.hpp"

namespace {
std::size_t allocations = 0;
}

// The linker sends operator new(size_t) here.
extern "C" void* __real__Znwm(std::size_t bytes);
extern "C" void* __wrap__Znwm(std::size_t bytes) {
  ++allocations;
  return __real__Znwm(bytes);
}

namespace zes::test {
namespace {

using SysfsRead = Machine;

TEST_F(SysfsRead, GivesEachEngineAndFunctionItsOwnTicks) {
  const auto card = start(b60, 63);
  const std::vector<FakeEngine> in_order{{0, 0, 0}, {0, 1, 0}, {1, 2, 0}, {1, 2, 1}, {0, 4, 0}};
  std::vector<std::uint64_t> programmed;
  for (const auto& engine : in_order) {
    for (unsigned function = 0; function < 64; ++function) {
      programmed.push_back(UINT64_MAX - programmed.size());
      kernel->set_active_ticks(b60, engine, function, programmed.back());
    }
  }
  const auto before = Clock::now();
  ASSERT_TRUE(card->read(raw));
  EXPECT_GE(raw.taken, before);
  EXPECT_EQ(raw.functions, 64U);
  EXPECT_EQ(raw.ticks, programmed);
  EXPECT_EQ(raw.ticks_per_second, (std::vector{19.2e6, 19.2e6, 38.4e6, 38.4e6, 19.2e6}));
}

TEST_F(SysfsRead, KeepsCardsApart) {
  const FakeCard second{.address = "0000:0a:00.0", .index = 1, .engines = {{0, 0, 0}}};
  plug(second);
  const auto first = start(b60);
  kernel->set_active_ticks(b60, {0, 0, 0}, 0, 11);
  kernel->set_active_ticks(second, {0, 0, 0}, 0, 22);
  ASSERT_TRUE(first->read(raw));
  EXPECT_EQ(raw.ticks, (std::vector<std::uint64_t>{11, 0, 0, 0, 0}));
  const auto other = scan().cards.at(1);
  ASSERT_TRUE(other->check_binding() && other->read(raw));
  EXPECT_EQ(raw.ticks, std::vector<std::uint64_t>{22});
}

TEST_F(SysfsRead, OpensGroupsOfWholeEnginesOnFirstUse) {
  const auto card = start(b60, 40);
  tree.remove(b60.pmu_dir() + "/events/engine-total-ticks");  // so the tick rate is not checked
  const auto before = open_descriptors();
  ASSERT_TRUE(card->engines() && card->check_vf_counters());
  EXPECT_EQ(open_descriptors(), before);
  kernel->groups.clear();

  ASSERT_TRUE(card->read(raw));
  EXPECT_EQ(open_descriptors() - before, 5U * 41);
  ASSERT_EQ(kernel->groups.size(), 2U);
  EXPECT_EQ(kernel->groups[0].events.size(), 3U * 41);
  EXPECT_FALSE(kernel->groups[0].joined_while_enabled);
}

TEST_F(SysfsRead, CountersAreCloseOnExec) {
  const auto card = start(b60);
  const int next_fd = UniqueFd{::open("/dev/null", O_RDONLY | O_CLOEXEC)}.get();
  ASSERT_TRUE(card->read(raw));
  EXPECT_EQ(::fcntl(next_fd, F_GETFD), FD_CLOEXEC);
}

TEST_F(SysfsRead, WhenSteadyIsOneCallAGroupAndAllocatesNothing) {
  const auto card = start(b60, 40);
  allocations = 0;
  ASSERT_TRUE(card->read(raw));
  ASSERT_GT(allocations, 0U);
  kernel->calls = allocations = 0;
  const auto done = card->read(raw).and_then([&] { return card->check_vf_counters(); });
  EXPECT_EQ(allocations, 0U);
  EXPECT_EQ(kernel->calls, 2U);
  EXPECT_TRUE(done);
}

TEST_F(SysfsRead, CheckOfTheBindingAllocatesNothingWithOrWithoutSriov) {
  const auto card = start(b60, 7);
  allocations = 0;
  auto vfs = card->check_binding();
  EXPECT_EQ(allocations, 0U);
  EXPECT_EQ(vfs, 7U);

  tree.set_vfs(b60, 0);
  tree.remove(b60.dir() + "/sriov_numvfs");
  ASSERT_EQ(card->check_binding(), 0U);
  allocations = 0;
  vfs = card->check_binding();
  EXPECT_EQ(allocations, 0U);
  EXPECT_EQ(vfs, 0U);
}

TEST_F(SysfsRead, FollowsThePmusOwnDescription) {
  b60.engines = {{1, 2, 3}};
  const auto card = start(b60, 1);
  tree.write(b60.pmu_dir() + "/type", "77\n");
  tree.write(b60.pmu_dir() + "/cpumask", "4-5,12\n");
  tree.write(b60.pmu_dir() + "/format/function", "config1:8-15\n");
  tree.write(b60.pmu_dir() + "/format/gt", "config2:4\n");
  tree.write(b60.pmu_dir() + "/format/edge", "config:40\n");
  tree.write(b60.pmu_dir() + "/events/engine-active-ticks", "event=0x1a,edge\n");
  tree.remove(b60.pmu_dir() + "/events/engine-total-ticks");
  ASSERT_TRUE(card->read(raw));
  const auto event = kernel->groups.back().events.at(1);
  EXPECT_EQ(event.type, 77U);
  EXPECT_EQ(event.cpu, 4);
  EXPECT_EQ(event.config, (std::array<std::uint64_t, 3>{0x100'0020'301a, 0x100, 0x10}));
}

TEST_F(SysfsRead, AFailedOpenLeaksNothingAndIsTriedAgain) {
  const auto card = start(b60, 40);
  const auto before = open_descriptors();
  kernel->open_error = EMFILE;
  kernel->opens_before_error = 150;  // in the second group
  EXPECT_TRUE(fails(card->read(raw), Cause::exhausted, "they take 205"));
  EXPECT_EQ(open_descriptors(), before);

  kernel->open_error = 0;
  kernel->enable_error = EIO;
  EXPECT_TRUE(fails(card->read(raw), Cause::failed, "cannot start"));
  EXPECT_EQ(open_descriptors(), before);

  kernel->enable_error = 0;
  EXPECT_TRUE(card->read(raw));
}

TEST_F(SysfsRead, EachRefusalHasItsRemedy) {
  const auto card = start(b60, 2);
  kernel->open_error = EACCES;
  tree.write("proc/sys/kernel/perf_event_paranoid", "2\n");
  EXPECT_TRUE(fails(card->read(raw), Cause::permission, "denied; run as root, grant CAP_PERFMON"));
  tree.write("proc/sys/kernel/perf_event_paranoid", "3\n");
  EXPECT_TRUE(fails(card->read(raw), Cause::permission, "perf_event_paranoid from 3 to 2"));
  kernel->open_error = EPERM;
  EXPECT_TRUE(fails(card->read(raw), Cause::permission, "seccomp"));
  EXPECT_TRUE(card->engines());
  EXPECT_TRUE(card->check_vf_counters());
  kernel->open_error = ENOSYS;
  EXPECT_TRUE(fails(card->read(raw), Cause::unsupported, "sandbox"));
}

// N9
TEST_F(SysfsRead, WithoutEngineEventsOrAPmuIsUnsupported) {
  const auto card = start(b60, 2);
  tree.remove(b60.pmu_dir() + "/events/engine-active-ticks");
  EXPECT_TRUE(fails(card->read(raw), Cause::unsupported, "GuC firmware"));
  tree.remove(b60.pmu_dir());
  EXPECT_TRUE(fails(card->read(raw), Cause::unsupported, "no PMU for 0000:03:00.0; use Linux"));
  EXPECT_TRUE(fails(card->check_vf_counters(), Cause::unsupported, "no PMU"));
  EXPECT_EQ(card->engines().value().size(), 5U);
}

// N9
TEST_F(SysfsRead, OfAVfInAGuestIsUnsupported) {
  plug(b60);
  tree.remove(b60.pmu_dir());
  for (const char* name : {"/sriov_totalvfs", "/sriov_numvfs", "/tile0/gt0/freq0"}) {
    tree.remove(b60.dir() + name);
  }
  const auto card = checked_card();
  EXPECT_TRUE(fails(card->read(raw), Cause::unsupported, "virtual function in a guest"));
  EXPECT_EQ(card->engines().value().size(), 5U);
}

// N9
TEST_F(SysfsRead, WithoutAFunctionFieldGivesTheWholeDevice) {
  const auto card = start(b60, 2);
  tree.remove(b60.pmu_dir() + "/format/function");
  EXPECT_TRUE(fails(card->check_vf_counters(), Cause::unsupported, "apart"));
  ASSERT_TRUE(card->read(raw));
  EXPECT_EQ(raw.functions, 1U);
  EXPECT_EQ(raw.ticks.size(), 5U);
}

// N9
TEST_F(SysfsRead, NeverGuessesAtAGarbledPmu) {
  const auto card = start(b60, 2);
  for (auto [name, text] : {std::pair{"/type", "x"},
                            {"/format/function", "config:70"},
                            {"/format/gt", ""},
                            {"/events/engine-active-ticks", "event=0x1000"},
                            {"/events/engine-active-ticks", "../type=1"}}) {
    tree.bind(b60);
    tree.write(b60.pmu_dir() + name, text);
    EXPECT_TRUE(fails(card->read(raw), Cause::failed, name));
  }
  tree.bind(b60);
  tree.write(b60.pmu_dir() + "/format/function", "config:44");
  EXPECT_TRUE(fails(card->read(raw), Cause::unsupported, "no room for rcs0 of function 2"));
}

// N9
TEST_F(SysfsRead, WithoutAClockRateIsUnavailable) {
  b60.gts[1].clock_hz = 0;
  EXPECT_TRUE(fails(start(b60)->read(raw), Cause::unavailable, "no clock rate for GT 1"));
}

// N9
TEST_F(SysfsRead, OfAnAdminOnlyPfIsUnsupported) {
  b60.engines.clear();
  const auto card = start(b60, 2);
  EXPECT_TRUE(card->engines().value().empty());
  EXPECT_TRUE(fails(card->read(raw), Cause::unsupported, "admin_only_pf"));
}

}  // namespace
}  // namespace zes::test
