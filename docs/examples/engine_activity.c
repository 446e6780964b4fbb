/* SPDX-License-Identifier: MIT */

/*
 * Prints each engine's utilisation by the physical function (PF) and by every virtual function
 * (VF), with standard Sysman calls alone.
 *
 *   cc engine_activity.c -lze_loader -o engine_activity
 *   zes-top exec -- ./engine_activity
 */
#include <stdio.h>
#include <stdlib.h>
#include <threads.h>

#include <level_zero/zes_api.h>

#define CHECK(call) check(call, #call)

static void check(ze_result_t result, const char* call) {
  if (result == ZE_RESULT_SUCCESS) return;
  fprintf(stderr, "%s failed with 0x%x\n", call, (unsigned)result);
  exit(EXIT_FAILURE);
}

static void* allocate(uint32_t count, size_t size) {
  void* array = calloc(count > 0 ? count : 1, size);
  if (!array) check(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, "calloc");
  return array;
}

static void show_engine(uint32_t index, zes_engine_handle_t engine) {
  zes_engine_ext_properties_t extension = {.stype = ZES_STRUCTURE_TYPE_ENGINE_EXT_PROPERTIES};
  zes_engine_properties_t properties = {.stype = ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES,
                                        .pNext = &extension};
  CHECK(zesEngineGetProperties(engine, &properties));
  printf("  engine %u, type %d, %u VFs:", index, (int)properties.type,
         extension.countOfVirtualFunctionInstance);

  /* Index 0 is the PF, and index i is VF i. The count drops if VFs are disabled meanwhile. */
  uint32_t count = 0;
  CHECK(zesEngineGetActivityExt(engine, &count, NULL));
  zes_engine_stats_t* before = allocate(count, sizeof *before);
  zes_engine_stats_t* after = allocate(count, sizeof *after);
  CHECK(zesEngineGetActivityExt(engine, &count, before));
  /* Long enough for every function to have had turns. Relayed values can take longer to move. */
  for (int tries = 0, moved = 0; tries < 20 && !moved; ++tries) {
    thrd_sleep(&(struct timespec){.tv_nsec = 300000000}, NULL);
    CHECK(zesEngineGetActivityExt(engine, &count, after));
    for (uint32_t i = 0; i < count; ++i) moved |= after[i].timestamp != before[i].timestamp;
  }

  for (uint32_t i = 0; i < count; ++i) {
    if (i == 0) {
      printf(" PF");
    } else {
      printf(", VF%u", i);
    }
    /* Two snapshots may share a timestamp, and a division of integers would give only 0 or 1. */
    const uint64_t active = after[i].activeTime - before[i].activeTime;
    const uint64_t elapsed = after[i].timestamp - before[i].timestamp;
    if (elapsed == 0) {
      printf(" unknown");
    } else {
      printf(" %.0f%%", 100.0 * (double)active / (double)elapsed);
    }
  }
  printf("\n");
  free(before);
  free(after);
}

static void show_device(zes_device_handle_t device) {
  zes_pci_properties_t pci = {.stype = ZES_STRUCTURE_TYPE_PCI_PROPERTIES};
  CHECK(zesDevicePciGetProperties(device, &pci));
  printf("%04x:%02x:%02x.%x\n", pci.address.domain, pci.address.bus, pci.address.device,
         pci.address.function);

  uint32_t count = 0;
  CHECK(zesDeviceEnumEngineGroups(device, &count, NULL));
  if (count == 0) return;
  zes_engine_handle_t* engines = allocate(count, sizeof(zes_engine_handle_t));
  CHECK(zesDeviceEnumEngineGroups(device, &count, engines));
  for (uint32_t i = 0; i < count; ++i) show_engine(i, engines[i]);
  free(engines);
}

int main(void) {
  CHECK(zesInit(0));

  /* zes-shim is first in ZE_ENABLE_ALT_DRIVERS, so it is the first driver. */
  uint32_t count = 1;
  zes_driver_handle_t driver = NULL;
  CHECK(zesDriverGet(&count, &driver));

  count = 0;
  CHECK(zesDeviceGet(driver, &count, NULL));
  if (count == 0) {
    fprintf(stderr, "no GPU found\n");
    return EXIT_FAILURE;
  }
  zes_device_handle_t* devices = allocate(count, sizeof(zes_device_handle_t));
  CHECK(zesDeviceGet(driver, &count, devices));
  for (uint32_t i = 0; i < count; ++i) show_device(devices[i]);
  free(devices);
  return EXIT_SUCCESS;
}
