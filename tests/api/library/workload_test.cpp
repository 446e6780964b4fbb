// Random jobs, through the loader. RC_PARAMS="seed=N max_success=M" tries others.
#include <array>
#include <cstdlib>

#include <rapidcheck.h>
#include <zes/mock_workload.h>

#include "api/rig.hpp"
#include "support/temp_dir.hpp"

namespace zes::test {
namespace {

struct ClassLayout {
  const char* name;
  std::uint32_t first_engine;
  std::uint32_t engines;
};

constexpr std::uint32_t job_functions = 5;
constexpr std::array<ClassLayout, 3> job_classes{
    {{"render", 0, 1}, {"video", 1, 2}, {"compute", 3, 4}}};
constexpr std::string_view job_card = R"(clock = "manual"
[[device]]
engines = ["rcs0", "vcs0", "vcs1", "ccs0", "ccs1", "ccs2", "ccs3"]
vfs = 4
)";

std::uint32_t draw(std::size_t least, std::size_t most) {
  return static_cast<std::uint32_t>(*rc::gen::resize(100, rc::gen::inRange(least, most + 1)));
}

class Workload : public testing::Test {
 protected:
  // Microseconds, by function and class.
  using Times = std::array<std::array<std::int64_t, job_classes.size()>, job_functions>;

  struct Stream {
    zes_mock_stream_t handle = 0;
    std::uint32_t function = 0;
    bool may_spin = false;  // one for each function, since two could deadlock
  };

  struct Job {
    zes_mock_job_t handle = 0;
    std::uint32_t function = 0;
    std::size_t engine_class = 0;
    std::uint64_t work_us = 0;
    bool spins = false;
  };

  void SetUp() override {
    select_scenario();
    setenv("ZES_SHIM_BACKEND", ("mock:" + folder_.write("jobs.toml", job_card)).c_str(), 1);
    driver_ = open_driver();
    ASSERT_NE(driver_, nullptr);
    const auto devices = list(zesDeviceGet, driver_);
    ASSERT_EQ(devices.size(), 1) << "this test needs a process of its own, as ctest gives it";
    engines_ = list(zesDeviceEnumEngineGroups, devices[0]);
  }

  template <typename Function, typename... Arguments>
  void call(const char* name, Arguments... arguments) const {
    if (extension<Function>(driver_, name)(arguments...) == ZES_MOCK_OK) return;
    RC_FAIL(extension<zes_mock_get_last_error_fn>(driver_, "zesMockGetLastError")());
  }

  void advance(std::uint64_t time_us) const {
    call<zes_mock_advance_clock_fn>("zesMockAdvanceClock", time_us);
  }

  Times active_times() const {
    Times times{};
    for (std::size_t kind = 0; kind < job_classes.size(); ++kind) {
      const auto& layout = job_classes.at(kind);
      for (std::uint32_t i = 0; i < layout.engines; ++i) {
        const auto stats = list(zesEngineGetActivityExt, engines_.at(layout.first_engine + i));
        for (std::uint32_t function = 0; function < job_functions; ++function) {
          times.at(function).at(kind) += static_cast<std::int64_t>(stats.at(function).activeTime);
        }
      }
    }
    return times;
  }

  std::vector<Stream> draw_streams() const {
    std::vector<Stream> streams(draw(1, 10));
    std::array<bool, job_functions> has_stream{};
    for (auto& stream : streams) {
      stream.function = draw(0, job_functions - 1);
      stream.may_spin = !std::exchange(has_stream.at(stream.function), true);
      call<zes_mock_create_stream_fn>("zesMockCreateStream", card_name, stream.function, draw(0, 9),
                                      draw(0, 3), &stream.handle);
    }
    return streams;
  }

  Job draw_job(const Stream& stream, const std::vector<Job>& earlier) const {
    std::vector<zes_mock_job_t> waits(earlier.empty() ? 0 : draw(0, 2));
    for (auto& wait : waits) wait = earlier[draw(0, earlier.size() - 1)].handle;
    const auto kind = draw(0, job_classes.size() - 1);
    const auto mode = draw(ZES_MOCK_MODE_NORMAL, ZES_MOCK_MODE_BATCH);
    const bool may_meet = mode == ZES_MOCK_MODE_BATCH || stream.may_spin;
    const zes_mock_job_desc_t desc{.size = sizeof desc,
                                   .slices = draw(1, job_classes.at(kind).engines),
                                   .engine_class = job_classes.at(kind).name,
                                   .slice_us = draw(1, *rc::gen::element(50U, 20'000U, 900'000U)),
                                   .mode = mode,
                                   .barrier = may_meet ? draw(0, 1) : 0,
                                   .measure = 1,
                                   .wait_count = static_cast<std::uint32_t>(waits.size()),
                                   .waits = waits.data()};
    Job job{.function = stream.function,
            .engine_class = kind,
            .work_us = desc.slices * desc.slice_us,
            .spins = desc.barrier != 0};
    call<zes_mock_submit_job_fn>("zesMockSubmitJob", stream.handle, &desc, &job.handle);
    return job;
  }

  // Waits for the job and releases it.
  std::uint64_t device_time_us(const Job& job) const {
    constexpr std::uint64_t hour_us = 3'600'000'000;
    zes_mock_job_info_t info{.size = sizeof info};
    call<zes_mock_wait_job_fn>("zesMockWaitJob", job.handle, hour_us, &info);
    call<zes_mock_release_job_fn>("zesMockReleaseJob", job.handle);
    RC_ASSERT(info.status == ZES_MOCK_JOB_SUCCESS);
    RC_ASSERT(info.launched.on_device_us >= job.work_us);
    if (!job.spins) RC_ASSERT(info.launched.on_device_us == job.work_us);
    return info.launched.on_device_us;
  }

 private:
  TempDir folder_;
  zes_driver_handle_t driver_ = nullptr;
  std::vector<zes_engine_handle_t> engines_;
};

TEST_F(Workload, ActiveTimeOfEachFunctionIsTheDeviceTimeOfItsJobs) {
  setenv("RC_PARAMS", "seed=20268 max_success=100 noshrink=1", /*overwrite=*/0);
  EXPECT_TRUE(rc::check([this] {
    auto expected = active_times();
    for (std::uint32_t function = 0; function < job_functions; ++function) {
      call<zes_mock_set_time_slice_fn>("zesMockSetTimeSlice", card_name, function, draw(0, 64),
                                       draw(0, 1));
    }
    const auto streams = draw_streams();
    std::vector<Job> jobs;
    for (auto left = draw(1, 40); left > 0; --left) {
      jobs.push_back(draw_job(streams[draw(0, streams.size() - 1)], jobs));
      if (draw(0, 3) != 0) continue;
      advance(draw(1, 200'000));
      active_times();  // looking must change nothing
    }
    for (const auto& job : jobs) {
      expected.at(job.function).at(job.engine_class) +=
          static_cast<std::int64_t>(device_time_us(job));
    }
    for (const auto& stream : streams) {
      call<zes_mock_destroy_stream_fn>("zesMockDestroyStream", stream.handle);
    }

    advance(1'000'000);  // N6: after an idle second, nothing is left to report
    const auto actual = active_times();
    for (std::uint32_t function = 0; function < job_functions; ++function) {
      for (std::size_t kind = 0; kind < job_classes.size(); ++kind) {
        // Each engine's counter is in ticks, and is rounded to a microsecond.
        const auto error_us = actual.at(function).at(kind) - expected.at(function).at(kind);
        RC_ASSERT(std::abs(error_us) <= std::int64_t{job_classes.at(kind).engines});
      }
    }
  }));
}

}  // namespace
}  // namespace zes::test
