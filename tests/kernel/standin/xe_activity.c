// SPDX-License-Identifier: MIT OR GPL-2.0-only

// How xe turns the firmware's records into the raw values of its two engine counters.

#include <linux/cleanup.h>
#include <linux/math64.h>

#include "xe.h"

static u64 to_ticks(const struct xe* xe, u32 engine, u64 ns) {
  const struct layout* layout = xe->card.layout;

  ns += mul_u64_u32_div(ns, xe->card.extra_ticks_permille, 1000);
  return mul_u64_u32_div(ns, layout->gts[layout->engines[engine].gt].clock_hz, NSEC_PER_SEC);
}

static void start_entitlement(struct xe* xe, u32 function) {
  guard(raw_spinlock_irqsave)(&xe->entitlement_lock);
  const ktime_t now = ktime_get();

  for (u32 engine = 0; engine < MAX_ENGINES; engine++) {
    xe->entitlements[function][engine].read_at = now;
  }
}

void xe_activity_init(struct xe* xe) {
  raw_spin_lock_init(&xe->entitlement_lock);
  start_entitlement(xe, 0);
}

// xe does not make up for the swap of records, so every active count jumps: to 0 when VFs come,
// and to the device's count when they go.
void xe_activity_set_vfs(struct xe* xe, u32 vfs) {
  firmware_count_functions(&xe->card.firmware, vfs ? vfs + 1 : 0);
  for (u32 function = 1; function <= vfs; function++) start_entitlement(xe, function);
}

// Until a fresh record is first written, xe goes on from the old one, and counts all time as busy
// if that one was running. The jump then comes late, also for an event that was opened meanwhile.
u64 xe_active_ticks(struct xe* xe, u32 function, u32 engine) {
  struct last_seen* seen = &xe->seen[function][engine];
  const ktime_t now = ktime_get();
  struct record record;

  if (!firmware_read(&xe->card.firmware, function, engine, &record)) return 0;
  if (!record.blank) *seen = (struct last_seen){now, record.busy_ns, record.running};
  return to_ticks(xe, engine, seen->busy_ns + (seen->running ? now - seen->at : 0));
}

// Not wall time: the time since anyone last asked, scaled by the quanta ratio of this moment.
u64 xe_total_ticks(struct xe* xe, u32 function, u32 engine) {
  struct entitlement* entitlement = &xe->entitlements[function][engine];
  struct record record;

  if (!firmware_read(&xe->card.firmware, function, engine, &record)) return 0;

  guard(raw_spinlock_irqsave)(&xe->entitlement_lock);
  const ktime_t now = ktime_get();

  entitlement->sum_ns +=
      mul_u64_u32_div(now - entitlement->read_at, record.quanta_ratio, FULL_RATIO);
  entitlement->read_at = now;
  return to_ticks(xe, engine, entitlement->sum_ns);
}
