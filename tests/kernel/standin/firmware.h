/* SPDX-License-Identifier: MIT OR GPL-2.0-only */

// The load model: what runs on each engine, and what the GPU's firmware counts of it. It knows no
// kernel driver. Function 0 is the PF; engines are indices into the card's layout.
#pragma once

#include <linux/ktime.h>
#include <linux/spinlock.h>

#include "layout.h"

#define FULL_LOAD 1000     // per mille
#define FULL_RATIO 0x8000  // the quanta ratio of a function that has the device to itself

// Busy time under a load that changes in steps. No timer runs: it is computed when read.
struct meter {
  u32 permille;
  ktime_t since;
  u64 earlier_ns;
};

struct firmware {
  raw_spinlock_t lock;
  u32 vfs;
  u32 counted_functions;   // 0: only the whole device is counted
  bool refuses_functions;  // the next request to count them is ignored
  u32 first_update_ms;     // how long fresh records stay blank
  ktime_t blank_until;
  u32 quantum_ms[MAX_FUNCTIONS];
  struct meter device[MAX_ENGINES];
  struct meter functions[MAX_FUNCTIONS][MAX_ENGINES];
};

struct record {
  u64 busy_ns;
  u32 quanta_ratio;
  bool running;
  bool blank;  // not yet written: a driver cannot see `busy_ns` and `running`
};

void firmware_init(struct firmware* firmware);

// The work of VFs that go away ends.
void firmware_set_vfs(struct firmware* firmware, u32 vfs);

// Swaps the records: fresh ones for `count` functions or, for 0, the device's, which never stopped.
void firmware_count_functions(struct firmware* firmware, u32 count);

// -ENODEV for a disabled VF; -ERANGE if the engine would be more than fully loaded.
int firmware_set_load(struct firmware* firmware, u32 function, u32 engine, u32 permille);

u32 firmware_quantum_ms(struct firmware* firmware, u32 function);
void firmware_set_quantum_ms(struct firmware* firmware, u32 function, u32 quantum_ms);

// While only the device is counted, every function gets its record. Otherwise a function that is
// not counted has none, and this returns false.
bool firmware_read(struct firmware* firmware, u32 function, u32 engine, struct record* record);
