#include "backend/mock/mock_card.hpp"
#include "unit/mock/jobs_rig.hpp"

// Streams, jobs and fences. A plain stream costs 100 us to create, 10 to launch on and 20 to sync.
namespace zes::test {
namespace {

using testing::Each;
using testing::ElementsAre;

using Streams = JobsTest;
using Fences = JobsTest;

class Jobs : public JobsTest {
 protected:
  Jobs() : JobsTest{"engines = ['ccs0', 'ccs1']"} {}

  // Two jobs that each need both engines, when one engine is free and the other soon will be.
  std::pair<Id, Id> contend(std::uint32_t mode) {
    const std::array streams{stream(), stream(0, 5), stream(0, 1)};
    const zes_mock_job_desc_t wide{.slices = 2, .slice_us = 1000, .mode = mode, .barrier = 1};
    run(streams[0], {.slice_us = 500});
    const auto low = run(streams[1], wide);
    pass(100);
    return {low, run(streams[2], wide)};
  }
};

TEST_F(Jobs, OfOneStreamRunInOrderThoughAnEngineIsFree) {
  const auto on = stream();
  run(on, {.slice_us = 500});
  EXPECT_EQ(took(run(on, {.slice_us = 100})), 630);
}

TEST_F(Streams, AFreedEngineGoesByPriorityThenAgeWithNoPreemption) {
  const std::array streams{stream(0, 7), stream(0, 99), stream(0, 7), stream(0, 6), stream(0, 0)};
  std::vector<Id> jobs;
  for (const auto on : streams) {
    jobs.push_back(run(on, {.slice_us = 1000}));
    pass(100);
  }
  // They run in the order 0, 4, 3, 1, 2: so 99 counts as 7.
  EXPECT_THAT(
      (std::array{took(jobs[0]), took(jobs[1]), took(jobs[2]), took(jobs[3]), took(jobs[4])}),
      ElementsAre(1030, 4030 - 100, 5030 - 200, 3030 - 300, 2030 - 400));
}

TEST_F(Streams, FlagsSetTheHostsCosts) {
  // The host's time for a job on a new stream, and for the next.
  const auto costs = [&](std::uint32_t flags) {
    Id on = 0;
    ok(create(address, 0, 0, flags, &on));
    const auto first = took(run(on, {.slice_us = 1})) - 1;
    return std::array{first, took(run(on, {.slice_us = 1})) - 1};
  };
  EXPECT_THAT(costs(0), ElementsAre(130, 30));
  EXPECT_THAT(costs(ZES_MOCK_STREAM_FAST_LAUNCH), ElementsAre(522, 22));
  EXPECT_THAT(costs(ZES_MOCK_STREAM_FAST_SYNC), ElementsAre(61, 11));
  EXPECT_THAT(costs(0x3), ElementsAre(453, 3));
  EXPECT_THAT(costs(0x18), ElementsAre(130, 30));
  EXPECT_THAT(costs(0x1b), ElementsAre(453, 3));
  EXPECT_THAT(costs(0x7f), ElementsAre(130, 30));  // an unknown bit
}

TEST_F(Streams, APersistentOneRunsItsJobsEachTimeItIsExecuted) {
  const auto on = stream(0, 0, ZES_MOCK_STREAM_PERSISTENT);
  const auto last = run(on, {.slice_us = 200}, {run(on, {.slice_us = 100})});
  EXPECT_FALSE(wait(last).finished);
  for (int runs = 1; runs <= 3; ++runs) {
    ok(execute(on));
    refused(execute(on), "has not finished");
    EXPECT_EQ(took(last), 330);
    EXPECT_EQ(busy_us()[0], runs * 300);
  }
  const auto never_run = run(on, {.slice_us = 1});
  ok(destroy(on));
  refused(execute(on), "no stream");
  EXPECT_EQ(took(last), 330);
  EXPECT_TRUE(wait(never_run, 0).finished);
  refused(execute(stream()), "only a persistent stream");
}

TEST_F(Streams, ADeviceOnlyOneTakesJobsOnlyFromAnotherJob) {
  const auto on = stream(0, 0, ZES_MOCK_STREAM_DEVICE_ONLY);
  auto desc = complete({.slice_us = 100});
  refused(submit(on, &desc, nullptr), "device only");
  desc.parent = run(stream(), {.slice_us = 500});
  EXPECT_EQ(took(run(on, desc)), 120);
  EXPECT_EQ(busy_us()[0], 600);
  refused(submit(on, &desc, nullptr), "the parent has finished");
}

TEST_F(Jobs, InNormalModeEachSliceStartsWhenAnEngineIsFree) {
  const std::array streams{stream(), stream()};
  run(streams[0], {.slice_us = 500});
  const auto info = wait(run(streams[1], {.slices = 2, .slice_us = 300}));
  EXPECT_EQ(info.launched.in_all_us, 630);
  EXPECT_EQ(info.launched.on_device_us, 600);
  EXPECT_THAT(busy_us(), ElementsAre(500, 600));
}

TEST_F(Jobs, InBatchModeAllStartTogetherAndReserveNothing) {
  const std::array streams{stream(), stream(), stream()};
  run(streams[0], {.slice_us = 500});
  const auto batch = run(streams[1], {.slices = 2, .slice_us = 300, .mode = ZES_MOCK_MODE_BATCH});
  EXPECT_EQ(took(run(streams[2], {.slice_us = 100})), 130);
  EXPECT_EQ(took(batch), 830);
}

TEST_F(Jobs, SpinningAtABarrierIsDeviceTime) {
  const std::array streams{stream(), stream()};
  run(streams[0], {.slice_us = 500});
  const auto job = run(streams[1], {.slices = 2, .slice_us = 300, .barrier = 1});
  EXPECT_EQ(wait(job).launched.on_device_us, 1100);
  EXPECT_THAT(busy_us(), Each(800));
}

TEST_F(Jobs, WithBarriersCanDeadlockOnBusyEnginesUntilAReset) {
  const auto [low, high] = contend(ZES_MOCK_MODE_NORMAL);
  EXPECT_FALSE(wait(high, 1'000'000'000'000).finished);
  EXPECT_THAT(busy_us(), Each(1'000'000'000'090));
  zes_mock_job_info_t info{.size = sizeof info};
  refused(wait_job(low, UINT64_MAX, &info), "can never finish");
  ok(rig.inject(address, ZES_MOCK_FAULT_RESET, 0));
  for (const auto job : {low, high})
    EXPECT_EQ(wait(job, 0).status, ZES_MOCK_JOB_RESOURCES_EXHAUSTED);
}

TEST_F(Jobs, BatchModeCuresTheDeadlock) {
  const auto [low, high] = contend(ZES_MOCK_MODE_BATCH);
  EXPECT_EQ(took(high), 1430);
  EXPECT_EQ(took(low), 2530);
}

TEST_F(Jobs, BadOnesAreRefusedAndChangeNothing) {
  const auto on = stream();
  const auto good = complete({.slice_us = 1});
  const auto refuses = [&](auto member, auto value, const char* cause) {
    auto desc = good;
    desc.*member = value;
    refused(submit(on, &desc, nullptr), cause);
  };
  using Desc = zes_mock_job_desc_t;
  refuses(&Desc::mode, 2U, "mode must be");
  refuses(&Desc::slices, 3U, "wider than the device");
  refuses(&Desc::slices, 0U, "at least 1 slice");
  refuses(&Desc::engine_class, "video", "wider than the device");
  refuses(&Desc::engine_class, "ccs", "not an engine class");
  refuses(&Desc::engine_class, nullptr, "class is null");
  refuses(&Desc::slice_us, 0U, "a slice must take");
  refuses(&Desc::slice_us, UINT64_MAX, "a slice must take");
  refuses(&Desc::deadline_us, UINT64_MAX, "a deadline must be");
  refuses(&Desc::size, 8U, "sizeof");
  refuses(&Desc::size, UINT32_MAX, "sizeof");
  refuses(&Desc::wait_count, 1U, "waits is null");
  refuses(&Desc::message_count, 1U, "messages is null");
  refuses(&Desc::parent, on, "no job");
  refused(submit(on, nullptr, nullptr), "description is null");
  refused(submit(UINT64_MAX, &good, nullptr), "no stream");
  Id made = 0;
  refused(create(address, 1, 0, 0, &made), "no function 1");
  refused(create(address, 0, 0, 0, nullptr), "is null");
  refused(set_time_slice(address, 64, 1, 0), "from 0 to 63");
  pass(1000);
  EXPECT_THAT(busy_us(), Each(0));
}

TEST_F(Fences, TimeAJobFromItsLaunchAndFromItsLastFence) {
  const std::array streams{stream(), stream(), stream()};
  const std::vector waits{run(streams[0], {.slice_us = 500}), run(streams[1], {.slice_us = 200})};
  const auto info = wait(run(streams[2], {.slice_us = 100}, waits));
  EXPECT_EQ(info.status, ZES_MOCK_JOB_SUCCESS);
  EXPECT_THAT(info.launched, testing::FieldsAre(100, 830));
  EXPECT_THAT(info.fenced, testing::FieldsAre(100, 120));
}

TEST_F(Fences, GiveNoTimingsUnlessAMeasuredJobHasSucceeded) {
  const auto untimed = [&](Id job, zes_mock_job_status_t status) {
    zes_mock_job_info_t info{.size = sizeof info};
    ok(get_info(job, &info));
    EXPECT_EQ(info.status, status);
    EXPECT_THAT((std::array{info.launched, info.fenced}),
                Each(testing::FieldsAre(unmeasured, unmeasured)));
  };
  const auto on = stream();
  auto desc = complete({.slice_us = 100});
  desc.measure = 0;
  Id plain = 0;
  ok(submit(on, &desc, &plain));
  const auto late = run(on, {.slice_us = 100, .deadline_us = 150});
  untimed(late, ZES_MOCK_JOB_GENERAL_FAILURE);
  pass(1000);
  untimed(plain, ZES_MOCK_JOB_SUCCESS);
  untimed(late, ZES_MOCK_JOB_MISSED_DEADLINE);
  EXPECT_EQ(busy_us()[0], 140);
}

TEST_F(Fences, AFailureSpreadsToWaitersAndChildrenButNotDownTheStream) {
  const std::array streams{stream(), stream()};
  const auto late = run(streams[0], {.slice_us = 100, .deadline_us = 109});
  const auto waiter = run(streams[1], {.slice_us = 1}, {late});
  const auto child = run(streams[1], {.slice_us = 1, .parent = late});
  EXPECT_EQ(took(run(streams[0], {.slice_us = 100, .deadline_us = 209})), 229);  // just in time
  for (const auto job : {waiter, child, run(streams[1], {.slice_us = 1}, {late})}) {
    EXPECT_TRUE(wait(job, 0).finished);
    EXPECT_EQ(wait(job, 0).status, ZES_MOCK_JOB_GENERAL_FAILURE);
  }
}

TEST_F(Fences, ACycleOfWaitsIsIdleUntilADeadlineBreaksIt) {
  // The child is launched behind the job that waits for it.
  const auto cycle = [&](std::uint64_t deadline_us) {
    const auto on = stream();
    const auto child = run(on, {.slice_us = 200, .parent = run(on, {.slice_us = 100})});
    return std::pair{child, run(on, {.slice_us = 1, .deadline_us = deadline_us}, {child})};
  };
  zes_mock_job_info_t info{.size = sizeof info};
  refused(wait_job(cycle(0).first, UINT64_MAX, &info), "can never finish");
  EXPECT_THAT(busy_us(), ElementsAre(100, 0, 0));
  const auto [child, waiter] = cycle(5000);
  EXPECT_EQ(wait(waiter, UINT64_MAX).status, ZES_MOCK_JOB_MISSED_DEADLINE);
  EXPECT_EQ(wait(child, UINT64_MAX).status, ZES_MOCK_JOB_SUCCESS);
}

class EndlessScenario : public JobsTest {
 protected:
  EndlessScenario()
      : JobsTest{
            "engines = ['ccs0', 'bcs0']\nstream = [{name = 's'}]\n"
            "job = [{stream = 's', class = 'copy', slice_ms = 0.5, every_ms = 1}]"} {}
};

TEST_F(EndlessScenario, AWaitWithNoEndOutlastsALongJobButNotAStuckOne) {
  const auto never_executed = run(stream(0, 0, ZES_MOCK_STREAM_PERSISTENT), {.slice_us = 1});
  zes_mock_job_info_t info{.size = sizeof info};
  refused(wait_job(never_executed, UINT64_MAX, &info), "is stuck");
  const auto slow = run(stream(), {.slice_us = 40'000'000});  // 120,000 of the scenario's events
  EXPECT_EQ(wait(slow, UINT64_MAX).status, ZES_MOCK_JOB_SUCCESS);
}

TEST_F(Fences, TellOfADisabledVfAndOfALostCard) {
  const std::array streams{stream(0), stream(2)};
  const auto of_pf = run(streams[0], {.slice_us = 100'000});
  const auto of_vf = run(streams[1], {.slice_us = 100'000});
  pass(1000);
  ok(rig.set_vf_count(address, 1));
  EXPECT_EQ(wait(of_vf, 0).status, ZES_MOCK_JOB_DEVICE_UNAVAILABLE);
  EXPECT_EQ(wait(run(streams[1], {.slice_us = 1}), 0).status, ZES_MOCK_JOB_DEVICE_UNAVAILABLE);
  EXPECT_FALSE(wait(of_pf, 0).finished);
  ok(rig.inject(address, ZES_MOCK_FAULT_LOST, 0));
  EXPECT_EQ(wait(of_pf, 0).status, ZES_MOCK_JOB_DEVICE_UNAVAILABLE);
}

TEST_F(Fences, ALongChainFailsAtOnceAndWhatIsReleasedIsForgotten) {
  const auto on = stream();
  auto last = run(on, {.slice_us = 1000, .deadline_us = 500});
  for (int link = 0; link < 50'000; ++link) {
    ok(release(std::exchange(last, run(on, {.slice_us = 1}, {last}))));
  }
  ok(destroy(on));
  EXPECT_TRUE(wait(last, 500).finished);
  ok(release(last));
  refused(release(last), "no job");
  auto& card = dynamic_cast<mock::MockCard&>(rig.card());
  EXPECT_EQ(card.with_program_jobs([](auto& held) { return held.object_count(); }), 0);
}

TEST_F(Fences, AreWaitedForOnTheRealClockAndMeanNothingToAnotherBackend) {
  const auto foreign = run(stream(), {.slice_us = 1});
  rig = MockRig::from("[[device]]\nengines = ['ccs0']");
  Id on = 0;
  ok(create(address, 0, 0, 0, &on));
  const auto before = Clock::now();
  EXPECT_EQ(wait(run(on, {.slice_us = 3000})).launched.on_device_us, 3000);
  EXPECT_GE(Clock::now() - before, std::chrono::milliseconds{3});
  refused(release(foreign), "no job");
}

}  // namespace
}  // namespace zes::test
