/* SPDX-License-Identifier: MIT OR GPL-2.0-only */

// The xe personality: a card as Linux's xe driver presents it.
#pragma once

#include <linux/perf_event.h>

#include "card.h"

// The driver, not the firmware, sums up a function's total ticks.
struct entitlement {
  ktime_t read_at;
  u64 sum_ns;
};

// What the driver last saw in a record. It keeps this when the records are swapped.
struct last_seen {
  ktime_t at;
  u64 busy_ns;
  bool running;
};

struct xe {
  struct card card;
  struct pmu pmu;
  bool pmu_registered;
  raw_spinlock_t entitlement_lock;
  struct entitlement entitlements[MAX_FUNCTIONS][MAX_ENGINES];
  struct last_seen seen[MAX_FUNCTIONS][MAX_ENGINES];  // perf serialises its readers
};

extern struct pci_driver xe_pci_driver;

int xe_query_add(struct xe* xe);
int xe_sysfs_add(struct xe* xe);
int xe_pmu_add(struct xe* xe);

// xe_sensors.c. A `gt` that is an error is passed on.
int xe_clock_add(struct card* card, struct kobject* gt);
int xe_hwmon_add(struct card* card);

// xe_activity.c
void xe_activity_init(struct xe* xe);
void xe_activity_set_vfs(struct xe* xe, u32 vfs);
u64 xe_active_ticks(struct xe* xe, u32 function, u32 engine);
u64 xe_total_ticks(struct xe* xe, u32 function, u32 engine);
