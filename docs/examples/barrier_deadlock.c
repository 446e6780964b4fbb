/* SPDX-License-Identifier: MIT */

/*
 * Deadlocks two jobs at their barriers on a simulated card, and then cures that with batch mode.
 *
 *   cc barrier_deadlock.c -lze_loader -o barrier_deadlock
 *   ZES_SHIM_BACKEND=mock:barrier_deadlock.toml zes-top exec -- ./barrier_deadlock
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <level_zero/zes_api.h>
#include <zes/mock_workload.h>

static zes_driver_handle_t driver;
static zes_mock_get_last_error_fn last_error;
static zes_mock_advance_clock_fn advance_clock;
static zes_mock_create_stream_fn create_stream;
static zes_mock_destroy_stream_fn destroy_stream;
static zes_mock_submit_job_fn submit_job;
static zes_mock_wait_job_fn wait_job;
static zes_mock_release_job_fn release_job;

static void require(int holds, const char* otherwise) {
  if (holds) return;
  fprintf(stderr, "%s\n", otherwise);
  exit(EXIT_FAILURE);
}

#define SYSMAN(call) require((call) == ZE_RESULT_SUCCESS, #call " failed")

static void mock(zes_mock_result_t result) { require(result == ZES_MOCK_OK, last_error()); }

static void fetch(const char* name, void* function) {
  require(zesDriverGetExtensionFunctionAddress(driver, name, (void**)function) == ZE_RESULT_SUCCESS,
          "this needs ZES_SHIM_BACKEND=mock:barrier_deadlock.toml");
}

/* Each job gets a stream of its own, so that it does not queue behind the others. */
static zes_mock_job_t launch(uint32_t priority, const zes_mock_job_desc_t* desc) {
  zes_mock_stream_t stream = 0;
  zes_mock_job_t job = 0;
  mock(create_stream("03:00.0", 0, priority, 0, &stream));
  mock(submit_job(stream, desc, &job));
  mock(destroy_stream(stream));
  return job;
}

static void report(const char* name, zes_mock_job_t job) {
  zes_mock_job_info_t info = {.size = sizeof info};
  mock(wait_job(job, 10000000, &info));
  mock(release_job(job));
  if (info.status == ZES_MOCK_JOB_SUCCESS) {
    printf("  %s: done, %" PRIu64 " ms on the device\n", name, info.launched.on_device_us / 1000);
  } else {
    printf("  %s: %s\n", name,
           info.status == ZES_MOCK_JOB_MISSED_DEADLINE ? "missed its deadline" : "failed");
  }
}

static void play(const char* name, uint32_t mode, zes_engine_handle_t engine) {
  const zes_mock_job_desc_t half = {
      .size = sizeof half, .engine_class = "compute", .slices = 2, .slice_us = 10000};
  const zes_mock_job_desc_t whole = {.size = sizeof whole,
                                     .engine_class = "compute",
                                     .slices = 4,
                                     .slice_us = 100000,
                                     .mode = mode,
                                     .barrier = 1,
                                     .deadline_us = 2000000,
                                     .measure = 1};
  zes_engine_stats_t before;
  zes_engine_stats_t after;
  SYSMAN(zesEngineGetActivity(engine, &before));

  /* In normal mode `train` takes the two free engines, and `infer` the two that come free. */
  mock(release_job(launch(7, &half)));
  const zes_mock_job_t train = launch(7, &whole);
  mock(advance_clock(5000));
  const zes_mock_job_t infer = launch(0, &whole);
  mock(advance_clock(995000));

  SYSMAN(zesEngineGetActivity(engine, &after));
  printf("%s mode: ccs0 is %.0f%% busy in the first second\n", name,
         100.0 * (double)(after.activeTime - before.activeTime) /
             (double)(after.timestamp - before.timestamp));
  report("train", train);
  report("infer", infer);
}

int main(void) {
  uint32_t count = 1;
  zes_device_handle_t device = NULL;
  zes_engine_handle_t ccs0 = NULL;
  SYSMAN(zesInit(0));
  SYSMAN(zesDriverGet(&count, &driver));
  fetch("zesMockGetLastError", (void*)&last_error);
  fetch("zesMockAdvanceClock", (void*)&advance_clock);
  fetch("zesMockCreateStream", (void*)&create_stream);
  fetch("zesMockDestroyStream", (void*)&destroy_stream);
  fetch("zesMockSubmitJob", (void*)&submit_job);
  fetch("zesMockWaitJob", (void*)&wait_job);
  fetch("zesMockReleaseJob", (void*)&release_job);
  SYSMAN(zesDeviceGet(driver, &count, &device));
  SYSMAN(zesDeviceEnumEngineGroups(device, &count, &ccs0));

  play("normal", ZES_MOCK_MODE_NORMAL, ccs0);
  play("batch", ZES_MOCK_MODE_BATCH, ccs0);
  return EXIT_SUCCESS;
}
