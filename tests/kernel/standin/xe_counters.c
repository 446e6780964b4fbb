// SPDX-License-Identifier: MIT OR GPL-2.0-only

// Calls xe's own counter code where the rest of xe does: at a probe, a change of VFs and a GT
// reset.

#include <linux/debugfs.h>

#include "xe.h"
#include "xe_guc_engine_activity.h"
#include "xe_pmu.h"

// Kbuild has xe's PMU call these two in place of the ones that they wrap.
typeof(xe_guc_engine_activity_active_ticks) watched_active_ticks, watched_total_ticks;

static void (*read_of_xe)(struct perf_event* event);

// Tells a program's read from those with which perf starts and stops an event.
static void watched_read(struct perf_event* event) {
  struct xe_device* xe = container_of(event->pmu, struct xe_device, pmu.base);

  xe->event_in_read = event;
  read_of_xe(event);
  xe->event_in_read = NULL;
}

static void before_read(struct xe_guc* guc, struct xe_hw_engine* hwe, u32 function) {
  struct xe_device* xe = guc_to_xe(guc);
  const u32 engine = hwe - xe->engines;

  if (xe->event_in_read) control_count_read(&xe->card, engine, function, xe->event_in_read);
  guc_catch_up(&guc->ct, function, engine);
}

u64 watched_active_ticks(struct xe_guc* guc, struct xe_hw_engine* hwe, unsigned int function) {
  before_read(guc, hwe, function);
  return xe_guc_engine_activity_active_ticks(guc, hwe, function);
}

u64 watched_total_ticks(struct xe_guc* guc, struct xe_hw_engine* hwe, unsigned int function) {
  before_read(guc, hwe, function);
  return xe_guc_engine_activity_total_ticks(guc, hwe, function);
}

// xe takes no lock here, and a read in the middle would find a buffer that is not there. A refusal
// is passed over, as xe does.
void xe_counters_set_vfs(struct xe_device* xe, u32 vfs) {
  guard(irqsave)();

  for (u32 id = 0; id < xe->info.gt_count; id++) {
    xe_guc_engine_activity_function_stats(&xe->gts[id].uc.guc, vfs, vfs > 0);
  }
}

// xe gives the device's buffer again, but not the functions'. The load goes on.
static int reset_gts(void* data, u64 unused) {
  struct xe_device* xe = data;

  power_touch(&xe->card);
  guard(irqsave)();
  for (u32 id = 0; id < xe->info.gt_count; id++) {
    guc_reset(&xe->gts[id].uc.guc.ct);
    xe_guc_engine_activity_enable_stats(&xe->gts[id].uc.guc);
  }
  return 0;
}

DEFINE_DEBUGFS_ATTRIBUTE(reset_operations, NULL, reset_gts, "%llu\n");

int xe_counters_add(struct xe_device* xe) {
  for (u32 id = 0; id < xe->info.gt_count; id++) {
    const int error = xe_guc_engine_activity_init(&xe->gts[id].uc.guc);

    if (error) return error;
    xe_guc_engine_activity_enable_stats(&xe->gts[id].uc.guc);
  }

  const int error = xe_pmu_register(&xe->pmu);
  if (error) return error;
  read_of_xe = xe->pmu.base.read;
  xe->pmu.base.read = watched_read;
  debugfs_create_file_unsafe("gt_reset", 0200, xe->card.controls, xe, &reset_operations);
  return 0;
}
