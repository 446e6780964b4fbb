/* SPDX-License-Identifier: MIT OR GPL-2.0-only */

// What a card is under any kernel driver. A personality (xe.h) puts a driver's interfaces on it.
//
// Whatever probe adds is a device resource, so an unbind removes it in reverse order. Cards are
// never freed: perf events outlive an unbind and point into them, and a guest lives for seconds.
#pragma once

#include <linux/pci.h>
#include <linux/perf_event.h>

#include "firmware.h"
#include "layout.h"
#include "power.h"

// How often programs have read one of an engine's counters, through any event.
struct tally {
  u32 reads;
  u32 group_reads;  // those in which it led its group: one for each read()
  u64 group;        // of the last read
};

struct card {
  struct pci_dev* pci;
  const struct layout* layout;
  struct firmware firmware;
  struct power power;
  struct dentry* controls;  // its folder in debugfs
  bool hold_vfs;  // while set, enabling VFs does not return, and so keeps the device's lock
  struct tally tallies[MAX_ENGINES][MAX_FUNCTIONS];
};

// The emulated NVMe controller and its VFs, before and after card_disguise.
extern const struct pci_device_id card_ids[];

// Makes a PF or VF look like an Intel GPU in sysfs, for good. Its `config` file stays NVMe's.
void card_disguise(struct pci_dev* pci);

// `card` is zeroed.
int card_init(struct card* card, struct pci_dev* pci);

int card_enable_vfs(struct card* card, u32 count);
void card_disable_vfs(struct card* card);

// Events that are still open stay safe to read and close.
void card_unregister_pmu(struct pmu* pmu);

// control.c
void control_init(void);
int control_add(struct card* card);
void control_count_read(struct card* card, u32 engine, u32 function, struct perf_event* event);
