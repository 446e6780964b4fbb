#pragma once

#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "unit/mock/mock_rig.hpp"
#include "zes/mock_workload.h"

namespace zes::test {

// A card on the manual clock with the calls of zes/mock_workload.h. Times are microseconds.
class JobsTest : public testing::Test {
 protected:
  using Id = std::uint64_t;
  static constexpr std::uint64_t unmeasured = UINT64_MAX;

  explicit JobsTest(std::string_view card = "engines = ['ccs0']\nvfs = 2")
      : rig{MockRig::from("clock = 'manual'\n[[device]]\n" + std::string{card})} {}

  template <typename Function>
  Function call(const char* name) const {
    return reinterpret_cast<Function>(rig.backend->find_function(name));
  }

  void ok(zes_mock_result_t result) const { EXPECT_EQ(result, ZES_MOCK_OK) << rig.last_error(); }

  void refused(zes_mock_result_t result, const char* cause) const {
    EXPECT_EQ(result, ZES_MOCK_INVALID) << cause;
    EXPECT_THAT(rig.last_error(), testing::HasSubstr(cause));
  }

  void pass(std::uint64_t us) const { ok(rig.advance_clock(us)); }

  // Lets a millisecond pass, so that the cost of creating it is paid.
  Id stream(std::uint32_t function = 0, std::uint32_t priority = 0, std::uint32_t flags = 0) const {
    Id made = 0;
    ok(create(address, function, priority, flags, &made));
    pass(1000);
    return made;
  }

  // A measured job, of one compute slice unless it says otherwise.
  static zes_mock_job_desc_t complete(zes_mock_job_desc_t desc) {
    desc.size = sizeof desc;
    desc.slices = std::max(desc.slices, 1U);
    desc.engine_class = "compute";
    desc.measure = 1;
    return desc;
  }

  Id run(Id on, zes_mock_job_desc_t desc, const std::vector<Id>& waits = {}) const {
    desc = complete(desc);
    desc.wait_count = static_cast<std::uint32_t>(waits.size());
    desc.waits = waits.data();
    Id job = 0;
    ok(submit(on, &desc, &job));
    return job;
  }

  zes_mock_job_info_t wait(Id job, std::uint64_t timeout_us = 60'000'000) const {
    zes_mock_job_info_t info{.size = sizeof info};
    ok(wait_job(job, timeout_us, &info));
    return info;
  }

  // From its launch until the waiter sees it, which takes 30 us more than its time in the queue and
  // on the engines.
  std::uint64_t took(Id job) const { return wait(job).launched.in_all_us; }

  // At [engine * functions + function].
  std::vector<long> busy_us() const {
    std::vector<long> times;
    for (const auto ms : rig.busy_ms()) times.push_back(std::lround(ms * 1000));
    return times;
  }

  MockRig rig;
  zes_mock_set_time_slice_fn set_time_slice = call<decltype(set_time_slice)>("zesMockSetTimeSlice");
  zes_mock_create_stream_fn create = call<decltype(create)>("zesMockCreateStream");
  zes_mock_execute_stream_fn execute = call<decltype(execute)>("zesMockExecuteStream");
  zes_mock_destroy_stream_fn destroy = call<decltype(destroy)>("zesMockDestroyStream");
  zes_mock_submit_job_fn submit = call<decltype(submit)>("zesMockSubmitJob");
  zes_mock_get_job_info_fn get_info = call<decltype(get_info)>("zesMockGetJobInfo");
  zes_mock_wait_job_fn wait_job = call<decltype(wait_job)>("zesMockWaitJob");
  zes_mock_release_job_fn release = call<decltype(release)>("zesMockReleaseJob");
};

}  // namespace zes::test
