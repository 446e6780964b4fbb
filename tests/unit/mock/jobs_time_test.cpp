#include <random>

#include "backend/mock/jobs/turns.hpp"
#include "backend/mock/machine.hpp"
#include "unit/mock/jobs_rig.hpp"

// Time slices, a scenario's repetition, and what the counters make of jobs.
namespace zes::test {
namespace {

using namespace std::literals;
using testing::ElementsAre;

class TimeSlices : public JobsTest {
 protected:
  void set_quanta(std::uint32_t keep_idle_turn) {
    ok(set_time_slice(address, 0, 64, keep_idle_turn));
    ok(set_time_slice(address, 1, 32, keep_idle_turn));
    ok(set_time_slice(address, 2, 32, keep_idle_turn));
  }

  // Gives each endless work, and lets the cost of the launch pass.
  void load(std::initializer_list<std::uint32_t> functions) {
    std::vector<Id> streams;
    for (const auto function : functions) streams.push_back(stream(function));
    for (const auto on : streams) run(on, {.slice_us = 1'000'000'000'000'000});
    pass(10);
  }
};

TEST_F(TimeSlices, FunctionsTakeTurnsByTheirQuantum) {
  set_quanta(0);
  load({0, 1, 2});
  pass(100'000);
  EXPECT_THAT(busy_us(), ElementsAre(64'000, 32'000, 4000));
  pass(2'560'000'000'000 - 100'000);  // a month
  EXPECT_THAT(busy_us(), ElementsAre(1'280'000'000'000, 640'000'000'000, 640'000'000'000));
}

TEST_F(TimeSlices, ALoneVfGetsTheEngineAndFourTimesItsEntitlement) {
  set_quanta(0);
  load({1});
  RawCounters before;
  RawCounters after;
  ASSERT_TRUE(rig.card().read_entitled(before));
  pass(1'280'000);
  ASSERT_TRUE(rig.card().read_entitled(after));
  EXPECT_THAT(busy_us(), ElementsAre(0, 1'280'000, 0));
  EXPECT_EQ(after.ticks[1] - before.ticks[1], 320 * 19'200);
  EXPECT_EQ(rig.card().schedule(1).quantum_ms, 32U);
}

TEST_F(TimeSlices, KeptIdleTurnsLeaveALoneVfAQuarter) {
  set_quanta(1);
  ok(set_time_slice(address, 3, 500, 1));  // disabled, so it takes no turn
  load({1});
  pass(1'280'000);
  EXPECT_THAT(busy_us(), ElementsAre(0, 320'000, 0));
}

TEST_F(TimeSlices, TheNextJobCarriesOnInTheTurnAndAnIdleFunctionGivesItUp) {
  const auto pf = stream(0);
  const auto vf = stream(1);
  run(pf, {.slice_us = 3000});
  run(pf, {.slice_us = 4000});
  EXPECT_EQ(took(run(vf, {.slice_us = 1000})), 8030);
}

TEST(Turns, AgreeWithTakingEveryNanosecondInTurn) {
  using mock::Duration;
  std::mt19937 random{8};  // NOLINT(cert-msc*,bugprone-random-generator-seed): repeatable
  constexpr std::array functions{0U, 1U, 40U, 63U};
  mock::TimeSlices slices{.keep_idle_turn = mock::function_bit(40)};
  for (const auto function : functions) slices.quanta.at(function) = Duration{2 + function % 5};
  mock::Turns turns{slices};
  std::array<Duration, functions.size()> owed{};
  std::size_t current = functions.size() - 1;
  Duration left{};
  Duration now{};
  for (int trial = 0; trial < 2000; ++trial) {
    const auto chosen = random() % functions.size();
    owed.at(chosen) = Duration{1 + random() % 60};
    turns.work(functions.at(chosen), turns.served(functions.at(chosen)) + owed.at(chosen));
    const auto takes = [&] { return owed.at(current) > 0ns || functions.at(current) == 40; };
    for (bool reached = false; !reached; ++now, --left) {
      while (left == 0ns || !takes()) {
        current = (current + 1) % functions.size();
        left = slices.quanta.at(functions.at(current));
      }
      reached = owed.at(current) == 1ns;
      if (owed.at(current) > 0ns) --owed.at(current);
    }
    ASSERT_EQ(turns.next_goal().at, now);
    ASSERT_EQ(turns.next_goal().function, functions.at(current));
    turns.advance(now - Duration{trial % 2});
    turns.advance(now);
    turns.rest(functions.at(current));
    if (const auto other = random() % functions.size(); owed.at(other) == 0ns) {
      owed.at(other) = 45ns;
      turns.work(functions.at(other), turns.served(functions.at(other)) + 45ns);
    }
  }
}

class JobCounters : public JobsTest {
 protected:
  JobCounters() : JobsTest{"engines = ['ccs0']\n[device.sensors]\npower_w = [10, 110]"} {}
};

TEST_F(JobCounters, ComeInLumps) {
  run(stream(), {.slice_us = 25'000});
  ok(rig.inject(address, ZES_MOCK_FAULT_LUMPS, 10));
  pass(29'000);
  EXPECT_THAT(busy_us(), ElementsAre(19'990));
  pass(1000);
  EXPECT_THAT(busy_us(), ElementsAre(25'000));
}

TEST_F(JobCounters, PauseInSleepAndMissWhatIsUnobserved) {
  const auto job = run(stream(), {.slice_us = 10'000});
  for (const auto fault : {ZES_MOCK_FAULT_ASLEEP, ZES_MOCK_FAULT_UNOBSERVED}) {
    pass(1000);
    ok(rig.inject(address, fault, 0));
    pass(3000);
    ok(rig.clear(address, fault));
  }
  EXPECT_EQ(took(job), 13'030);
  EXPECT_THAT(busy_us(), ElementsAre(7000));
}

TEST_F(JobCounters, DrawPower) {
  run(stream(), {.slice_us = 2000});
  pass(4000);
  EXPECT_EQ(rig.card().sensors()->energy_meters()->at(0).read(), 10U * 5000 + 100 * 2000);
}

TEST_F(JobCounters, DoNotMixWithPercentLoads) {
  const auto on = stream();
  const auto job = run(on, {.slice_us = 100});
  refused(rig.set_load(address, 0, "ccs0", 5), "both percent loads and jobs");
  wait(job);
  ok(rig.set_load(address, 0, "ccs0", 5));
  const auto desc = complete({.slice_us = 100});
  refused(submit(on, &desc, nullptr), "both percent loads and jobs");
  ok(rig.set_load(address, 0, "ccs0", 0));
  ok(submit(on, &desc, nullptr));
}

class JobProcesses : public JobsTest {
 protected:
  JobProcesses()
      : JobsTest{
            "engines = ['ccs0']\nvfs = 1\n"
            "process = [{pid = 7, name = 'late', at_s = 1, load_percent = {ccs0 = 25}}]"} {}
};

TEST_F(JobProcesses, GetTheirPartOfThePfsJobsFromWhenTheyStart) {
  run(stream(0), {.slice_us = 1'398'990});  // from 1010 us to 1.4 s
  pass(2'000'000);
  wait(run(stream(1), {.slice_us = 500'000}));
  const auto clients = rig.card().clients().value();
  EXPECT_EQ(clients.at(0).classes.at(static_cast<std::size_t>(EngineClass::compute)).value().busy,
            100'000'000U);
}

// What VF 1, which has streams 0 and 1, has done on one engine by `time`, in microseconds.
long scripted_us(std::vector<mock::PlannedJob> jobs, mock::Duration time,
                 std::vector<mock::Event> events = {}) {
  const mock::Machine machine{{true,
                               {{.engines = {{.engine_class = EngineClass::compute}},
                                 .vfs = 1,
                                 .events = std::move(events),
                                 .streams = {{.function = 1}, {.function = 1}, {.function = 0}},
                                 .jobs = std::move(jobs)}}}};
  auto& card = *machine.cards.at(0);
  RawCounters counters;
  EXPECT_TRUE(machine.clock->advance(time) && card.read(counters));
  EXPECT_LE(card.with_program_jobs([](auto& held) { return held.object_count(); }), 2);
  return std::lround(static_cast<double>(counters.ticks.at(1) - mock::Firmware::first_ticks) /
                     19.2);
}

TEST(JobTimetable, RepeatsByPeriodOrBackToBackUpToACountOrAnEnd) {
  const auto by_100ms = [](mock::Repetition repetition) {
    return scripted_us({{.job = {.slice = 2ms}, .repetition = repetition}}, 100ms);
  };
  constexpr auto endless = mock::Repetition::endless;
  EXPECT_EQ(by_100ms({}), 2000);
  EXPECT_EQ(by_100ms({.start = 50ms, .count = endless}), 49'990);
  EXPECT_EQ(by_100ms({.period = 10ms, .count = endless}), 20'000);
  EXPECT_EQ(by_100ms({.period = 10ms, .count = 3}), 6000);
  EXPECT_EQ(by_100ms({.period = 10ms, .count = endless, .until = 40ms}), 8000);
  EXPECT_EQ(by_100ms({.period = 1ms, .count = 40}), 80'000);  // a backlog
}

TEST(JobTimetable, LaunchesChildrenAndSkipsThePeriodsOfADisabledVf) {
  const mock::PlannedJob frame{.job = {.slice = 2ms}, .repetition = {.period = 10ms, .count = 5}};
  EXPECT_EQ(scripted_us({frame, {.stream = 1, .job = {.slice = 1ms}, .parent = 0}}, 1s), 15'000);
  EXPECT_EQ(scripted_us({frame}, 1s, {{5ms, mock::SetVfCount{0}}, {25ms, mock::SetVfCount{1}}}),
            6000);
}

TEST(JobTimetable, DropsTheChildrenThatADisabledVfMissed) {
  // The PF's parents end at about 2, 12, 22, 32 and 42 ms.
  const mock::PlannedJob frame{
      .stream = 2, .job = {.slice = 2ms}, .repetition = {.period = 10ms, .count = 5}};
  EXPECT_EQ(scripted_us({frame, {.job = {.slice = 1ms}, .parent = 0}}, 1s,
                        {{5ms, mock::SetVfCount{0}}, {25ms, mock::SetVfCount{1}}}),
            3000);
}

TEST(JobTimetable, DropsASingleLaunchThatADisabledVfMissedAndResumesBackToBackOnes) {
  const auto with_gap = [](mock::Repetition repetition) {
    return scripted_us({{.job = {.slice = 2ms}, .repetition = repetition}}, 1s,
                       {{5ms, mock::SetVfCount{0}}, {25ms, mock::SetVfCount{1}}});
  };
  EXPECT_EQ(with_gap({.start = 10ms}), 0);
  EXPECT_EQ(with_gap({.start = 25ms}), 2000);
  EXPECT_EQ(with_gap({.start = 10ms, .count = 3}), 6000);
}

TEST(JobTimetable, FailsAJobThatWaitsForOneThatIsLate) {
  EXPECT_EQ(scripted_us({{.job = {.slice = 2ms, .deadline = 1ms}},
                         {.stream = 1, .job = {.slice = 5ms}, .waits = {0}}},
                        1s),
            990);
}

}  // namespace
}  // namespace zes::test
