/* SPDX-License-Identifier: MIT OR GPL-2.0-only */

// A GT's GuC: it writes the load into the buffers that xe gives it. No timer runs: a record is
// brought up to date just before xe looks at it. Callers keep interrupts off, on the guest's one
// CPU.
#pragma once

#include "card.h"

// What GuC writes of a function that has not worked since the buffer was given.
enum idle_record { IDLE_WHOLE, IDLE_RATIO_ONLY, IDLE_NOTHING };

// What is not public about the real one. Each is a file beside `load`: see docs/rig.md.
struct guc_unknowns {
  u32 tick_permille;
  u32 first_update_ms;
  u32 idle_record;
  u32 round_us;
  atomic_t stamp_skew_us;
  bool refuse_functions;
  bool forget_functions;
};

struct guc_buffer {
  struct guc_engine_activity_metadata* metadata;
  struct guc_engine_activity_data* data;
  u32 count;  // of functions; 0 if there is no buffer
  ktime_t given_at;
  bool written;
};

struct guc {
  struct card* card;
  const struct guc_unknowns* unknowns;
  u32 gt;
  void* memory;  // the addresses in actions are offsets into this
  struct guc_buffer device;
  struct guc_buffer functions;
  u32 writes;
};

// Sets the defaults, and adds the files.
void guc_unknowns_init(struct guc_unknowns* unknowns, struct dentry* folder);

// GuC's clock, on which the GT's timestamp register runs too.
u64 guc_ticks(const struct guc* guc, u64 ns);

int guc_act(struct guc* guc, const u32* action);
void guc_catch_up(struct guc* guc, u32 function, u32 engine);
void guc_reset(struct guc* guc);
