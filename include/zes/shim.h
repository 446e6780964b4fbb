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

#include <level_zero/zes_api.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ZES_SHIM_WORD_SIZE 32
#define ZES_SHIM_NAME_SIZE 256
#define ZES_SHIM_TEXT_SIZE 512

typedef struct zes_shim_info_t {
  uint32_t size;
  char version[ZES_SHIM_WORD_SIZE];
  char backend[ZES_SHIM_WORD_SIZE]; /* "sysfs", "mock" */
  ze_bool_t simulated;              /* the numbers are made up: label them so */
} zes_shim_info_t;

/* "zesShimGetInfo" */
typedef ze_result_t (*zes_shim_get_info_fn)(zes_shim_info_t* info);

typedef struct zes_shim_device_t {
  uint32_t size;
  char driver[ZES_SHIM_WORD_SIZE]; /* the kernel driver: "xe" */
  /* Readings so far in which a step was dropped. A share across one of them is too low. */
  uint64_t discontinuities;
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

typedef struct zes_shim_owner_t {
  uint32_t size;
  char kind[ZES_SHIM_WORD_SIZE]; /* "vm"; empty when nobody is known to hold the function */
  char name[ZES_SHIM_NAME_SIZE];
} zes_shim_owner_t;

/* "zesShimGetOwner": `function` is 0 for the PF. A disabled VF is ZE_RESULT_ERROR_NOT_AVAILABLE. */
typedef ze_result_t (*zes_shim_get_owner_fn)(const zes_pci_address_t* address, uint32_t function,
                                             zes_shim_owner_t* owner);

typedef enum zes_shim_topic_t {
  ZES_SHIM_TOPIC_DEVICES = 0,         /* zesDeviceGet finding any; takes no address */
  ZES_SHIM_TOPIC_ENGINE_ACTIVITY = 1, /* zesDeviceEnumEngineGroups, zesEngineGetActivity */
  ZES_SHIM_TOPIC_VF_ACTIVITY = 2,     /* zesEngineGetActivityExt, the VF engine call */
  ZES_SHIM_TOPIC_FORCE_UINT32 = 0x7fffffff
} zes_shim_topic_t;

typedef struct zes_shim_status_t {
  uint32_t size;
  ze_result_t result;              /* what the standard call gives now */
  char reason[ZES_SHIM_TEXT_SIZE]; /* empty on success */
  char remedy[ZES_SHIM_TEXT_SIZE]; /* empty when there is none */
} zes_shim_status_t;

/* "zesShimExplain": tries to get the value, and tells why it is missing. */
typedef ze_result_t (*zes_shim_explain_fn)(const zes_pci_address_t* address, zes_shim_topic_t topic,
                                           zes_shim_status_t* status);

#ifdef __cplusplus
}
#endif

#endif /* ZES_SHIM_H */
