/* SPDX-License-Identifier: MIT OR GPL-2.0-only */

// The xe personality: a card as Linux's xe driver presents it. Its counters are xe's own code.
#pragma once

#include "xe_stubs.h"

extern struct pci_driver xe_pci_driver;

// xe_query.c. The device is never freed, but its DRM resources are, with the last open event.
struct xe_device* xe_device_create(struct pci_dev* pci);
int xe_query_add(struct xe_device* xe);

// xe_client.c
struct drm_printer;
int xe_client_open(struct drm_device* drm, struct drm_file* file);
void xe_client_close(struct drm_device* drm, struct drm_file* file);
ssize_t xe_client_write(struct file* node, const char __user* text, size_t size, loff_t* offset);
void xe_client_show_fdinfo(struct drm_printer* printer, struct drm_file* file);

int xe_sysfs_add(struct card* card);

// xe_sensors.c. A `gt` that is an error is passed on.
int xe_clock_add(struct card* card, struct kobject* gt);
int xe_hwmon_add(struct card* card);

// xe_gt.c
int xe_gts_add(struct xe_device* xe);

// xe_counters.c
int xe_counters_add(struct xe_device* xe);
void xe_counters_set_vfs(struct xe_device* xe, u32 vfs);
