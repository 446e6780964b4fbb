/* SPDX-License-Identifier: MIT OR GPL-2.0-only */

// The load model: what runs on each engine, and each function's share of the quanta. It knows no
// kernel driver. Function 0 is the PF; engines are indices into the card's layout.
#pragma once

#include <linux/ktime.h>
#include <linux/spinlock.h>

#include "layout.h"

#define FULL_LOAD 1000        // per mille
#define FULL_RATIO 0x8000     // the quanta ratio of a function that has the device to itself
#define WHOLE_DEVICE U32_MAX  // in place of a function

// Busy time under a load that changes in steps. No timer runs: it is computed when read.
struct meter {
  u32 permille;
  ktime_t since;
  u64 earlier_ns;
};

struct firmware {
  raw_spinlock_t lock;
  u32 vfs;
  u16 unlimited_ratio;  // the quanta ratio of a function whose quantum is 0
  u32 quantum_ms[MAX_FUNCTIONS];
  struct meter device[MAX_ENGINES];
  struct meter functions[MAX_FUNCTIONS][MAX_ENGINES];
};

// `at` is no earlier than `since`.
u64 meter_busy_ns(const struct meter* meter, ktime_t at);

void firmware_init(struct firmware* firmware);

// The work of VFs that go away ends.
void firmware_set_vfs(struct firmware* firmware, u32 vfs);

// -ENODEV for a disabled VF; -ERANGE if the engine would be more than fully loaded.
int firmware_set_load(struct firmware* firmware, u32 function, u32 engine, u32 permille);

u32 firmware_quantum_ms(struct firmware* firmware, u32 function);
void firmware_set_quantum_ms(struct firmware* firmware, u32 function, u32 quantum_ms);

// These two also take WHOLE_DEVICE.
struct meter firmware_meter(struct firmware* firmware, u32 function, u32 engine);
u32 firmware_quanta_ratio(struct firmware* firmware, u32 function);

// Its busy time starts again from 0, and its load stays.
void firmware_clear_meter(struct firmware* firmware, u32 function, u32 engine);
