/* SPDX-License-Identifier: MIT */

/*
 * Steers the simulated GPUs of zes-shim's mock backend (ZES_SHIM_BACKEND=mock).
 *
 * Fetch each function by name with zesDriverGetExtensionFunctionAddress; other backends have none
 * of them. A device is named by its PCI address ("0000:03:00.0" or "03:00.0"), an engine as in a
 * scenario ("ccs0", or "1:ccs0" on tile 1), and a function by its number, where 0 is the PF.
 *
 * Every function is safe from any thread. A change shows in the next Sysman call, and a call that
 * fails changes nothing.
 */
#ifndef ZES_MOCK_H
#define ZES_MOCK_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum zes_mock_result_t {
  ZES_MOCK_OK = 0,
  ZES_MOCK_INVALID = 1, /* a wrong argument, or a change that cannot be made */
  ZES_MOCK_FAILED = 2,  /* anything else, such as lack of memory */
  ZES_MOCK_RESULT_FORCE_UINT32 = 0x7fffffff
} zes_mock_result_t;

/*
 * "zesMockGetLastError": why this thread's latest call of a function below failed, in one line, or
 * "" if it succeeded. The text lasts until the thread's next such call.
 */
typedef const char* (*zes_mock_get_last_error_fn)(void);

/* "zesMockUseManualClock": stops time for all devices, for good. A second call does nothing. */
typedef zes_mock_result_t (*zes_mock_use_manual_clock_fn)(void);

/* "zesMockAdvanceClock": moves the manual clock on. It is invalid on the real clock. */
typedef zes_mock_result_t (*zes_mock_advance_clock_fn)(uint64_t microseconds);

/*
 * "zesMockSetLoad": from now on `function` keeps `engine` busy for a steady `percent` of the time.
 * The loads on one engine, those of disabled VFs included, may add up to 100 at most.
 */
typedef zes_mock_result_t (*zes_mock_set_load_fn)(const char* device, uint32_t function,
                                                  const char* engine, double percent);

/* "zesMockSetVfCount": 0 to 63. A disabled VF does no work, and takes up its loads when enabled. */
typedef zes_mock_result_t (*zes_mock_set_vf_count_fn)(const char* device, uint32_t vfs);

/* Faults act on a whole device, below the layer that repairs raw counters. */
typedef enum zes_mock_fault_t {
  /* These happen once. */
  ZES_MOCK_FAULT_STEP_BACK = 0, /* each counter loses `ms` */
  ZES_MOCK_FAULT_JUMP = 1,      /* each counter gains `ms` */
  ZES_MOCK_FAULT_RESET = 2,     /* each counter starts again, far below where it was */
  ZES_MOCK_FAULT_WRAP = 3,      /* each counter is moved to `ms` of work before its 64 bits wrap */
  /* These last until cleared. */
  ZES_MOCK_FAULT_LUMPS = 4,              /* counters are updated only every `ms` */
  ZES_MOCK_FAULT_LOST = 5,               /* the device is gone */
  ZES_MOCK_FAULT_DENIED = 6,             /* no permission to read counters */
  ZES_MOCK_FAULT_NO_VF_COUNTERS = 7,     /* only the whole device is counted */
  ZES_MOCK_FAULT_NO_COUNTERS = 8,        /* the kernel has no engine counters */
  ZES_MOCK_FAULT_OUT_OF_DESCRIPTORS = 9, /* counters cannot be opened */
  /* These last too, and are for a device with no VFs. Its sensors are NOT_AVAILABLE. */
  ZES_MOCK_FAULT_ASLEEP = 10,     /* suspended: it does no work */
  ZES_MOCK_FAULT_UNOBSERVED = 11, /* awake, but neither activeTime nor timestamp advances */
  /* This lasts too, and shows only in zesDeviceGetState. */
  ZES_MOCK_FAULT_WEDGED = 12,
  ZES_MOCK_FAULT_FORCE_UINT32 = 0x7fffffff
} zes_mock_fault_t;

/* "zesMockInjectFault": `ms` is at least 0.001 for the faults that name it, and 0 for the rest. */
typedef zes_mock_result_t (*zes_mock_inject_fault_fn)(const char* device, zes_mock_fault_t fault,
                                                      double ms);

/* "zesMockClearFault": ends a lasting fault. It does nothing if the fault is not in force. */
typedef zes_mock_result_t (*zes_mock_clear_fault_fn)(const char* device, zes_mock_fault_t fault);

#ifdef __cplusplus
}
#endif

#endif /* ZES_MOCK_H */
