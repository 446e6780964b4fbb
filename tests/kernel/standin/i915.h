/* SPDX-License-Identifier: MIT OR GPL-2.0-only */

// The i915 personality: a card as Linux's i915, or one of its forks, presents it.
#pragma once

#include <linux/perf_event.h>

#include "card.h"

enum i915_fork {
  I915_UPSTREAM,  // no SR-IOV
  I915_DKMS,      // i915-sriov-dkms: VFs, but upstream's PMU
  I915_PRELIM,    // Intel's backports for Flex and Max cards
};

struct i915_variant {
  const char* name;
  enum i915_fork fork;
  u16 device_id;
  const struct layout* layout;  // without VRAM, the GPU is an integrated one
  bool old_firmware;            // it does not count VFs
  bool guest;                   // the card plays a VF that was passed into this machine
};

struct i915 {
  struct card card;
  const struct i915_variant* variant;
  struct pmu pmu;
  bool pmu_registered;
};

extern struct pci_driver i915_pci_driver;

// i915 numbers the engines of a class across all GTs.
u32 i915_engine_instance(const struct layout* layout, u32 engine);
void i915_engine_name(const struct layout* layout, u32 engine, char name[static 16]);

// `node` is the card's folder under drm/.
int i915_sysfs_add(struct i915* i915, struct kobject* node);
int i915_pmu_add(struct i915* i915);
