/* SPDX-License-Identifier: MIT */

/*
 * What zes-shim knows and Sysman has no call for.
 *
 * Fetch each function by name with zesDriverGetExtensionFunctionAddress. A driver that has
 * "zesShimGetInfo" is zes-shim. Devices are named by the address from zesDevicePciGetProperties,
 * because the loader may wrap handles; an unknown one is ZE_RESULT_ERROR_INVALID_ARGUMENT.
 *
 * Set `size` to the sizeof of each struct that you pass. Structs only ever grow at the end, and no
 * call writes past `size`. Strings are terminated UTF-8 without control characters. Every function
 * is safe from any thread.
 */
#ifndef ZES_SHIM_H
#define ZES_SHIM_H

#ifdef __has_include
#if __has_include(<level_zero/zes_api.h>)
#include <level_zero/zes_api.h>
#endif
#else
#include <level_zero/zes_api.h>
#endif

/* The headers in Debian 12 are too old to have this. */
#ifndef ZES_ENGINE_ACTIVITY_EXT_NAME
#error "zes/shim.h needs the headers of Level Zero 1.20 or newer: add their folder with -I"
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define ZES_SHIM_WORD_SIZE 32
#define ZES_SHIM_NAME_SIZE 256
#define ZES_SHIM_TEXT_SIZE 512

/* Stands for a number that is not known. zesShimExplain tells why. */
#define ZES_SHIM_UNKNOWN UINT64_MAX

typedef struct zes_shim_info_t {
  uint32_t size;
  char version[ZES_SHIM_WORD_SIZE];
  char backend[ZES_SHIM_WORD_SIZE]; /* "sysfs", "mock", "replay", "relay" */
  ze_bool_t simulated;              /* the numbers are made up: label them so */
  ze_bool_t second_hand; /* they were measured elsewhere, and move only with each snapshot */
} zes_shim_info_t;

/* "zesShimGetInfo" */
typedef ze_result_t (*zes_shim_get_info_fn)(zes_shim_info_t* info);

/* A card is asleep or unobserved only if measured under ZES_SHIM_POWER=sleep, or by the mock. */
typedef enum zes_shim_state_t {
  ZES_SHIM_STATE_OBSERVED = 0,
  ZES_SHIM_STATE_ASLEEP = 1,     /* suspended: its engines read as idle */
  ZES_SHIM_STATE_UNOBSERVED = 2, /* awake, but left alone so that it can suspend */
  ZES_SHIM_STATE_LOST = 3,
  ZES_SHIM_STATE_FORCE_UINT32 = 0x7fffffff
} zes_shim_state_t;

typedef struct zes_shim_device_t {
  uint32_t size;
  char driver[ZES_SHIM_WORD_SIZE]; /* the kernel driver: "xe" */
  /* Readings so far in which a step was dropped. A share across one of them is too low. */
  uint64_t discontinuities;
  /* Time up to the latest reading that advanced neither activeTime nor timestamp. */
  uint64_t unobserved_us;
  zes_shim_state_t state;
} zes_shim_device_t;

/* "zesShimGetDevice": also answers for a lost device. */
typedef ze_result_t (*zes_shim_get_device_fn)(const zes_pci_address_t* address,
                                              zes_shim_device_t* device);

typedef struct zes_shim_engine_t {
  uint32_t size;
  uint32_t tile;
  char name[ZES_SHIM_WORD_SIZE]; /* "ccs0"; tiles repeat names */
} zes_shim_engine_t;

/*
 * "zesShimGetEngine": `index` counts physical engines in the order of their handles, which is also
 * the row of zesVFManagementGetVFEngineUtilizationExp2. Groups are not counted.
 */
typedef ze_result_t (*zes_shim_get_engine_fn)(const zes_pci_address_t* address, uint32_t index,
                                              zes_shim_engine_t* engine);

/* `kind` and `name` are the identity to bill. */
typedef struct zes_shim_owner_t {
  uint32_t size;
  /*
   * "vm", "pod", "container", "service", "user", "process", or "shared" for a VF with several of
   * those. Empty when nobody is known to hold the function.
   */
  char kind[ZES_SHIM_WORD_SIZE];
  char name[ZES_SHIM_NAME_SIZE];
  char title[ZES_SHIM_NAME_SIZE]; /* a name for people, which the owner may have chosen; or empty */
} zes_shim_owner_t;

/*
 * "zesShimGetOwner": `function` is 0 for the PF. A disabled VF is ZE_RESULT_ERROR_NOT_AVAILABLE.
 * A VF whose holder may be out of sight is ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS.
 */
typedef ze_result_t (*zes_shim_get_owner_fn)(const zes_pci_address_t* address, uint32_t function,
                                             zes_shim_owner_t* owner);

/* What the kernel says of a process that has a VF open. Unlike a name, it cannot be forged. */
typedef struct zes_shim_holder_t {
  uint32_t size;
  uint32_t pid;
  uint64_t start_ticks; /* field 22 of /proc/PID/stat, which tells it from others with that pid */
  /* Its line of /proc/PID/cgroup, up to its container or pod: "0::/lxc/101". Empty outside one. */
  char cgroup[ZES_SHIM_TEXT_SIZE];
} zes_shim_holder_t;

/*
 * "zesShimGetHolders": up to 256 processes that still had the VF open during this call, with one
 * for each container or pod. Those out of sight are missing. `function` is as for zesShimGetOwner,
 * and the array as for zesShimGetProcesses.
 */
typedef ze_result_t (*zes_shim_get_holders_fn)(const zes_pci_address_t* address, uint32_t function,
                                               uint32_t* count, zes_shim_holder_t* holders);

typedef struct zes_shim_profile_t {
  uint32_t size;
  char priority[ZES_SHIM_WORD_SIZE]; /* "low", "normal" or "high"; empty if unknown */
  uint64_t quantum_ms;               /* the length of its turn on an engine; 0 is unlimited */
  uint64_t vram_quota_bytes;
  uint64_t preempt_timeout_us; /* how long its work may go on after a turn; 0 is unlimited */
  uint64_t keeps_idle_turn;    /* 1 if it has its turn even without work, else 0 */
} zes_shim_profile_t;

/* "zesShimGetProfile": what a function has been given. Numbered as for zesShimGetOwner. */
typedef ze_result_t (*zes_shim_get_profile_fn)(const zes_pci_address_t* address, uint32_t function,
                                               zes_shim_profile_t* profile);

/*
 * The change of active_us over the change of entitled_us is how much of its entitlement a function
 * used. It passes 1 when the function also gets the turns of idle ones. Neither counter falls.
 */
typedef struct zes_shim_entitlement_t {
  uint32_t size;
  uint64_t active_us; /* as in zesEngineGetActivityExt */
  uint64_t entitled_us;
} zes_shim_entitlement_t;

/*
 * "zesShimGetEntitlement": `engine` is an index as for zesShimGetEngine. The first call for a
 * device doubles the descriptors that it needs.
 */
typedef ze_result_t (*zes_shim_get_entitlement_fn)(const zes_pci_address_t* address,
                                                   uint32_t function, uint32_t engine,
                                                   zes_shim_entitlement_t* entitlement);

/*
 * "zesShimGetEntitlements": the same of the PF and each enabled VF, all of one moment. The array is
 * as for zesShimGetProcesses.
 */
typedef ze_result_t (*zes_shim_get_entitlements_fn)(const zes_pci_address_t* address,
                                                    uint32_t engine, uint32_t* count,
                                                    zes_shim_entitlement_t* entitlements);

typedef enum zes_shim_class_t {
  ZES_SHIM_CLASS_RENDER = 0,
  ZES_SHIM_CLASS_COPY = 1,
  ZES_SHIM_CLASS_VIDEO = 2,
  ZES_SHIM_CLASS_VIDEO_ENHANCE = 3,
  ZES_SHIM_CLASS_COMPUTE = 4,
  ZES_SHIM_CLASS_COUNT = 5
} zes_shim_class_t;

typedef struct zes_shim_process_t {
  uint32_t size;
  uint32_t pid;
  char name[ZES_SHIM_NAME_SIZE];
  uint64_t memory_bytes; /* or ZES_SHIM_UNKNOWN */
  uint64_t since_us;     /* the timestamp at which it was first seen, and busy_us was 0 */
  uint64_t timestamp_us;
  /*
   * The mean over each class's engines, so that its change over that of timestamp_us is from 0
   * to 1. It never falls. ZES_SHIM_UNKNOWN for a class that the kernel does not count.
   */
  uint64_t busy_us[ZES_SHIM_CLASS_COUNT];
  uint32_t engines[ZES_SHIM_CLASS_COUNT]; /* how many each of those means is over */
  uint32_t function; /* 0 for the PF, or the VF that it works on; of several, the lowest */
  char owner_kind[ZES_SHIM_WORD_SIZE]; /* these three as in zes_shim_owner_t */
  char owner_name[ZES_SHIM_NAME_SIZE];
  char owner_title[ZES_SHIM_NAME_SIZE];
  uint64_t resident_bytes; /* the part of memory_bytes that is in place now; all, if none is told */
} zes_shim_process_t;

/*
 * "zesShimGetProcesses": the processes of zesDeviceProcessesGetState, by pid. A zero count or a
 * null array asks for the count; a short array is filled, and succeeds. Set `size` in the first
 * element: it is also the distance between elements.
 */
typedef ze_result_t (*zes_shim_get_processes_fn)(const zes_pci_address_t* address, uint32_t* count,
                                                 zes_shim_process_t* processes);

typedef enum zes_shim_topic_t {
  ZES_SHIM_TOPIC_DEVICES = 0,         /* zesDeviceGet finding any; takes no address */
  ZES_SHIM_TOPIC_ENGINE_ACTIVITY = 1, /* zesDeviceEnumEngineGroups, zesEngineGetActivity */
  ZES_SHIM_TOPIC_VF_ACTIVITY = 2,     /* zesEngineGetActivityExt, the VF engine call */
  ZES_SHIM_TOPIC_ENTITLEMENT = 3,
  ZES_SHIM_TOPIC_PROCESSES = 4,
  /* For these, `index` is the sensor's place among its kind's handles. */
  ZES_SHIM_TOPIC_FREQUENCY = 5,
  ZES_SHIM_TOPIC_MEMORY = 6,
  ZES_SHIM_TOPIC_ENERGY = 7,
  ZES_SHIM_TOPIC_TEMPERATURE = 8,
  /* For these, `index` is the function. */
  ZES_SHIM_TOPIC_QUANTUM = 9,
  ZES_SHIM_TOPIC_PRIORITY = 10,
  ZES_SHIM_TOPIC_VRAM_QUOTA = 11,
  ZES_SHIM_TOPIC_VRAM_USE = 12,
  ZES_SHIM_TOPIC_OWNER = 13,
  ZES_SHIM_TOPIC_FUNCTION_ACTIVITY = 14, /* as VF_ACTIVITY, and why its timestamp stands still */
  /* For these, `index` is again a place among handles, or among the BARs. */
  ZES_SHIM_TOPIC_FAN = 15,
  ZES_SHIM_TOPIC_POWER_LIMITS = 16,
  ZES_SHIM_TOPIC_FREQUENCY_RANGE = 17,
  ZES_SHIM_TOPIC_SCHEDULER = 18,
  ZES_SHIM_TOPIC_PCI_BARS = 19,
  ZES_SHIM_TOPIC_PCI_STATE = 20,
  ZES_SHIM_TOPIC_DEVICE_STATE = 21,
  ZES_SHIM_TOPIC_FORCE_UINT32 = 0x7fffffff
} zes_shim_topic_t;

typedef struct zes_shim_status_t {
  uint32_t size;
  ze_result_t result;              /* of getting the value now */
  char source[ZES_SHIM_WORD_SIZE]; /* "xe-pmu", "hwmon", "fdinfo", "replay", "relay"; or empty */
  char reason[ZES_SHIM_TEXT_SIZE]; /* empty on success */
  char remedy[ZES_SHIM_TEXT_SIZE]; /* empty when there is none */
} zes_shim_status_t;

/*
 * "zesShimExplain": tries to get a value, and tells where it comes from or why it is missing.
 * `index` is 0 for the topics that have none.
 */
typedef ze_result_t (*zes_shim_explain_fn)(const zes_pci_address_t* address, zes_shim_topic_t topic,
                                           uint32_t index, zes_shim_status_t* status);

#ifdef __cplusplus
}
#endif

#endif /* ZES_SHIM_H */
