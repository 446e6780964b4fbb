// Runs jobs on the card of jobs.toml, through the loader and zes/mock_workload.h.
//
//   bench_jobs COUNT   prints lines of NAME VALUE
//
// It fails unless every job succeeds, and the engine counters hold the time that was asked for.

#include <array>
#include <cmath>
#include <string>

#include <zes/mock_workload.h>

#include "pace.hpp"
#include "peak_memory.hpp"
#include "sweeper.hpp"

namespace {

using namespace zes::bench;

constexpr std::uint32_t functions = 8;
constexpr std::uint32_t engine_count = 4;
constexpr std::size_t in_flight = 256;

template <typename Function>
Function fetch(zes_driver_handle_t driver, const char* name) {
  void* address = nullptr;
  check(zesDriverGetExtensionFunctionAddress(driver, name, &address));
  return reinterpret_cast<Function>(address);
}

double active_us(zes_driver_handle_t driver) {
  auto* device = list<zes_device_handle_t>(zesDeviceGet, driver).at(0);
  const auto engines = list<zes_engine_handle_t>(zesDeviceEnumEngineGroups, device);
  double sum = 0;
  for (std::uint32_t engine = 0; engine < engine_count; ++engine) {
    zes_engine_stats_t stats{};
    check(zesEngineGetActivity(engines.at(engine), &stats));
    sum += static_cast<double>(stats.activeTime);
  }
  return sum;
}

// Gives the device time that it asked for.
double run_jobs(zes_driver_handle_t driver, std::size_t count) {
  const auto last_error = fetch<zes_mock_get_last_error_fn>(driver, "zesMockGetLastError");
  const auto create = fetch<zes_mock_create_stream_fn>(driver, "zesMockCreateStream");
  const auto submit = fetch<zes_mock_submit_job_fn>(driver, "zesMockSubmitJob");
  const auto wait = fetch<zes_mock_wait_job_fn>(driver, "zesMockWaitJob");
  const auto release = fetch<zes_mock_release_job_fn>(driver, "zesMockReleaseJob");
  const auto must = [&](zes_mock_result_t result) {
    if (result != ZES_MOCK_OK) require(false, last_error());
  };

  std::array<zes_mock_stream_t, std::size_t{2} * functions> streams{};
  for (std::uint32_t i = 0; i < streams.size(); ++i) {
    must(create("03:00.0", i % functions, i / functions, 0, &streams.at(i)));
  }
  std::array<zes_mock_job_t, in_flight> jobs{};
  double asked_us = 0;
  for (std::size_t i = 0; i < count + in_flight; ++i) {
    auto& job = jobs.at(i % in_flight);
    if (i >= in_flight) {
      zes_mock_job_info_t info{.size = sizeof info};
      must(wait(job, 60'000'000, &info));
      require(info.status == ZES_MOCK_JOB_SUCCESS, "a job did not succeed");
      must(release(job));
    }
    if (i >= count) continue;
    const zes_mock_job_desc_t desc{.size = sizeof desc,
                                   .slices = static_cast<std::uint32_t>(1 + i % 3),
                                   .engine_class = "compute",
                                   .slice_us = 100 + i % 1901,
                                   .mode = i % 5 == 0 ? ZES_MOCK_MODE_BATCH : ZES_MOCK_MODE_NORMAL,
                                   .wait_count = i % 7 == 6 ? 1U : 0U,
                                   .waits = &jobs.at((i - 1) % in_flight)};
    must(submit(streams.at(i % streams.size()), &desc, &job));
    asked_us += static_cast<double>(desc.slices * desc.slice_us);
  }
  must(fetch<zes_mock_advance_clock_fn>(driver, "zesMockAdvanceClock")(1'000'000));
  return asked_us;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): the abort names the cause.
int main(int argc, char** argv) {
  require(argc == 2, "usage: bench_jobs COUNT");
  check(zesInit(0));
  auto* driver = list<zes_driver_handle_t>(zesDriverGet).at(0);
  const auto before_us = active_us(driver);
  const auto start = Clock::now();
  const auto asked_us = run_jobs(driver, std::stoul(argv[1]));
  const auto seconds = microseconds_since(start) / 1e6;
  require(std::abs(active_us(driver) - before_us - asked_us) <= functions * engine_count,
          "the counters differ from the jobs' time");
  std::printf("seconds %.2f\npeak_kib %ld\n", seconds, peak_resident_kib());
}
