/* SPDX-License-Identifier: MIT OR GPL-2.0-only */

// The shapes that a card can take.
#pragma once

#include <linux/types.h>

#define MAX_FUNCTIONS 64
#define MAX_ENGINES 32
#define MAX_GTS 4

// Numbered as xe and i915 number them.
enum engine_class { RCS, BCS, VCS, VECS, CCS };

struct gt {
  u16 tile;
  bool media;
  u32 clock_hz;
};

struct engine {
  u16 gt;
  u16 class;
  u16 instance;  // logical: counted per GT and class
};

struct layout {
  const char* name;
  u32 tile_count;
  u64 tile_vram_bytes;
  u32 gt_count;
  const struct gt* gts;  // a GT's id is its index
  u32 engine_count;
  const struct engine* engines;
};

// The layout that the module's `layout` parameter names at this moment.
const struct layout* layout_chosen(void);

// These give an index into `engines`, or -ENOENT. A name is "ccs0".
int layout_find_engine(const struct layout* layout, struct engine wanted);
int layout_find_named_engine(const struct layout* layout, u32 tile, const char* name);
