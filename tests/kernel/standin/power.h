/* SPDX-License-Identifier: MIT OR GPL-2.0-only */

// Runtime power management, by the kernel's own core, with xe's autosuspend delay of 1 s. A card
// starts with power/control at "on", so only a test that writes "auto" sees it suspend.
#pragma once

#include <linux/pm.h>

struct card;

struct power {
  bool managed;
  bool working;  // holds a reference for the load
  u32 wakeups;
};

// For a PCI driver whose data is its card.
extern const struct dev_pm_ops power_operations;

// The last step of a probe, and the first of a removal.
int power_add(struct card* card);
void power_remove(struct card* card);

// A reference wakes the card and keeps it awake. Dropping one restarts the autosuspend timer.
void power_get(struct card* card);
void power_put(struct card* card);
void power_touch(struct card* card);

// After a change of load or of VFs: either keeps the card awake.
void power_follow_work(struct card* card);
