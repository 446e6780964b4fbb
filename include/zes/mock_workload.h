/* SPDX-License-Identifier: MIT */

/*
 * Runs jobs on the simulated GPUs of zes-shim's mock backend. The engine counters come out of the
 * jobs that ran. docs/simulate.md has the rules.
 *
 * Functions are fetched, and devices and errors named, as in mock.h. Every function is safe from
 * any thread. Set `size` to the sizeof of each struct that you pass: structs only grow at the end.
 * Times are microseconds.
 */
#ifndef ZES_MOCK_WORKLOAD_H
#define ZES_MOCK_WORKLOAD_H

#include <stdint.h>

#include "mock.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Neither is ever 0, nor used twice. */
typedef uint64_t zes_mock_stream_t;
typedef uint64_t zes_mock_job_t; /* also the job's fence */

/*
 * "zesMockSetTimeSlice": the length of the function's turn on every engine, and whether it keeps a
 * turn for which it has no work.
 */
typedef zes_mock_result_t (*zes_mock_set_time_slice_fn)(const char* device, uint32_t function,
                                                        uint32_t quantum_ms,
                                                        uint32_t keep_idle_turn);

/* Flags combine. Any other bit makes the whole stream a plain one. */
#define ZES_MOCK_STREAM_FAST_LAUNCH 0x1U   /* dearer to create, cheaper to launch on */
#define ZES_MOCK_STREAM_FAST_SYNC 0x2U     /* cheaper to create; the waiter sees the end sooner */
#define ZES_MOCK_STREAM_PERSISTENT 0x4U    /* keeps its jobs, for zesMockExecuteStream */
#define ZES_MOCK_STREAM_HUGE 0x8U          /* does nothing */
#define ZES_MOCK_STREAM_CPU_SCHEDULE 0x10U /* does nothing */
#define ZES_MOCK_STREAM_DEVICE_ONLY 0x20U  /* takes only jobs that have a parent */

/*
 * "zesMockCreateStream": the function must be enabled. `priority` is from 0, the highest, to 7. A
 * larger value counts as 7.
 */
typedef zes_mock_result_t (*zes_mock_create_stream_fn)(const char* device, uint32_t function,
                                                       uint32_t priority, uint32_t flags,
                                                       zes_mock_stream_t* stream);

/* "zesMockExecuteStream": launches a persistent stream's jobs. It fails while any is under way. */
typedef zes_mock_result_t (*zes_mock_execute_stream_fn)(zes_mock_stream_t stream);

/* "zesMockDestroyStream": jobs that were launched still run, and their fences stay. */
typedef zes_mock_result_t (*zes_mock_destroy_stream_fn)(zes_mock_stream_t stream);

#define ZES_MOCK_MODE_NORMAL 0U /* each slice starts as soon as an engine is free */
#define ZES_MOCK_MODE_BATCH 1U  /* all start together, when enough engines are free */

#define ZES_MOCK_MESSAGE_MAX_WORDS 1024U

/* What a job sends to the test. */
typedef struct zes_mock_job_message_t {
  uint64_t at_us; /* how much of its work the job's first slice has done; at most `slice_us` */
  uint32_t service;
  uint32_t word_count;
  const uint64_t* words;
} zes_mock_job_message_t;

/* What is left 0 is not asked for. All that it points to is copied. */
typedef struct zes_mock_job_desc_t {
  uint32_t size;
  uint32_t slices;          /* how many engines it needs; at least 1 */
  const char* engine_class; /* "render", "copy", "video", "video-enhance" or "compute" */
  uint64_t slice_us;        /* how long it needs each; at least 1 */
  uint32_t mode;
  uint32_t barrier;      /* its slices spin on their engines until all have one */
  uint64_t deadline_us;  /* from launch; a job that has not finished by then is ended */
  zes_mock_job_t parent; /* an unfinished job, which submits this one when it succeeds */
  uint32_t measure;
  uint32_t wait_count;
  const zes_mock_job_t* waits; /* jobs of the same device that must succeed first */
  const zes_mock_job_message_t* messages;
  uint32_t message_count;
} zes_mock_job_desc_t;

/* "zesMockSubmitJob": with a null `job`, the job is released at once. */
typedef zes_mock_result_t (*zes_mock_submit_job_fn)(zes_mock_stream_t stream,
                                                    const zes_mock_job_desc_t* desc,
                                                    zes_mock_job_t* job);

typedef enum zes_mock_job_status_t {
  ZES_MOCK_JOB_SUCCESS = 0,
  ZES_MOCK_JOB_DEVICE_UNAVAILABLE = 1, /* its card was lost, or its VF disabled */
  ZES_MOCK_JOB_MISSED_DEADLINE = 2,
  ZES_MOCK_JOB_RESOURCES_EXHAUSTED = 3, /* the driver aborted it, as in a reset */
  ZES_MOCK_JOB_GENERAL_FAILURE = 4,     /* it has not finished, or a job that it needed failed */
  ZES_MOCK_JOB_STATUS_FORCE_UINT32 = 0x7fffffff
} zes_mock_job_status_t;

/* Both are UINT64_MAX unless the job asked to be measured, and succeeded. */
typedef struct zes_mock_timing_t {
  uint64_t on_device_us; /* summed over its slices, as the engine counters have it */
  uint64_t in_all_us;    /* until the waiter sees it finished */
} zes_mock_timing_t;

typedef struct zes_mock_job_info_t {
  uint32_t size;
  uint32_t finished;
  zes_mock_job_status_t status;
  zes_mock_timing_t launched; /* from its launch */
  zes_mock_timing_t fenced;   /* from the end of the last job in `waits`, if that came later */
  uint64_t reply[2];          /* to the latest of its messages that was delivered */
} zes_mock_job_info_t;

/* "zesMockGetJobInfo": of a persistent stream's job, it tells of the latest run. */
typedef zes_mock_result_t (*zes_mock_get_job_info_fn)(zes_mock_job_t job,
                                                      zes_mock_job_info_t* info);

/*
 * "zesMockWaitJob": the same, once the job has finished or `timeout_us` have passed. It sleeps on
 * the real clock, and moves the manual one on. There a timeout of UINT64_MAX fails once nothing
 * more can happen, rather than use up the clock. It also fails if the scenario's jobs run on for
 * 100,000 events while none that you submitted to the device works, ends or has a deadline.
 */
typedef zes_mock_result_t (*zes_mock_wait_job_fn)(zes_mock_job_t job, uint64_t timeout_us,
                                                  zes_mock_job_info_t* info);

/* "zesMockReleaseJob": gives up the fence. The job still runs, and is then forgotten. */
typedef zes_mock_result_t (*zes_mock_release_job_fn)(zes_mock_job_t job);

/* A packet is eight words: this header, and up to seven of payload. Bits 2 to 4 must be 0. */
#define ZES_MOCK_PACKET_WORDS 8U
#define ZES_MOCK_PACKET_BEGIN 0x1U
#define ZES_MOCK_PACKET_END 0x2U
#define ZES_MOCK_PACKET_HEADER(flags, word_count, id) \
  ((uint64_t)(flags) | (uint64_t)(word_count) << 5U | (uint64_t)(id) << 8U)

/* A whole message, valid while its handler runs. */
typedef struct zes_mock_message_t {
  uint32_t service;
  uint32_t word_count;
  const uint64_t* words;
  zes_mock_job_t job;    /* 0 for injected packets */
  uint64_t timestamp_us; /* of its END packet, on the clock of zes_engine_stats_t */
} zes_mock_message_t;

/*
 * `reply` starts as zeros. A handler runs with no lock held, and may call Sysman and the mock. It
 * is called only from zesMockAdvanceClock, zesMockWaitJob, zesMockSendPacket and
 * zesMockFlushMessages. While it runs, a manual clock stands at the message's time.
 */
typedef void (*zes_mock_handler_fn)(void* context, const zes_mock_message_t* message,
                                    uint64_t reply[2]);

/* "zesMockSetHandler": a null handler removes the service's. */
typedef zes_mock_result_t (*zes_mock_set_handler_fn)(const char* device, uint32_t service,
                                                     zes_mock_handler_fn handler, void* context);

/*
 * "zesMockSendPacket": injects a packet. BEGIN ignores the header's id, and allocates one. `id`
 * gets the message's, and `reply` the handler's after an END. Either may be null.
 */
typedef zes_mock_result_t (*zes_mock_send_packet_fn)(const char* device, uint32_t service,
                                                     const uint64_t packet[ZES_MOCK_PACKET_WORDS],
                                                     uint64_t* id, uint64_t reply[2]);

/*
 * "zesMockFlushMessages": delivers the messages that are due, and drops injected ones that have had
 * no END. It fails if any message was left unfinished or undelivered since the last flush.
 */
typedef zes_mock_result_t (*zes_mock_flush_messages_fn)(const char* device);

#ifdef __cplusplus
}
#endif

#endif /* ZES_MOCK_WORKLOAD_H */
