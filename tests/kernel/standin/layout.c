// SPDX-License-Identifier: MIT OR GPL-2.0-only

#include "layout.h"

#include <linux/kernel.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/string.h>

// No two GTs of a card share a clock, so a reader that takes the wrong one gets a wrong load.
static const struct gt gts[] = {
    {.tile = 0, .clock_hz = 19200000},
    {.tile = 0, .clock_hz = 25000000, .media = true},
    {.tile = 1, .clock_hz = 38400000},
    {.tile = 1, .clock_hz = 12500000, .media = true},
};

// Listed by GT, as xe lists them, which is not the order of Sysman handles.
static const struct engine one_tile_engines[] = {
    {0, RCS, 0}, {0, BCS, 0}, {0, CCS, 0},  {0, CCS, 1},  {0, CCS, 2},
    {1, VCS, 0}, {1, VCS, 1}, {1, VECS, 0}, {1, VECS, 1},
};

static const struct engine two_tile_engines[] = {
    {0, BCS, 0}, {0, CCS, 0}, {0, CCS, 1}, {1, VCS, 0},
    {2, BCS, 0}, {2, CCS, 0}, {2, CCS, 1}, {3, VCS, 0},
};

static const struct layout layouts[] = {
    {
        .name = "one-tile",
        .tile_count = 1,
        .tile_vram_bytes = 24ULL * SZ_1G,
        .gt_count = 2,
        .gts = gts,
        .engine_count = ARRAY_SIZE(one_tile_engines),
        .engines = one_tile_engines,
    },
    {
        .name = "two-tile",
        .tile_count = 2,
        .tile_vram_bytes = 64ULL * SZ_1G,
        .gt_count = 4,
        .gts = gts,
        .engine_count = ARRAY_SIZE(two_tile_engines),
        .engines = two_tile_engines,
    },
};

static const struct layout* chosen = &layouts[0];

static int choose(const char* name, const struct kernel_param* parameter) {
  for (u32 i = 0; i < ARRAY_SIZE(layouts); i++) {
    if (!sysfs_streq(name, layouts[i].name)) continue;
    WRITE_ONCE(chosen, &layouts[i]);
    return 0;
  }
  return -EINVAL;
}

static const struct kernel_param_ops layout_ops = {.set = choose};
module_param_cb(layout, &layout_ops, NULL, 0200);
MODULE_PARM_DESC(layout, "The shape of cards that are bound from now on");

const struct layout* layout_chosen(void) { return READ_ONCE(chosen); }

int layout_find_engine(const struct layout* layout, struct engine wanted) {
  for (u32 i = 0; i < layout->engine_count; i++) {
    if (!memcmp(&layout->engines[i], &wanted, sizeof(wanted))) return i;
  }
  return -ENOENT;
}

int layout_find_named_engine(const struct layout* layout, u32 tile, const char* name) {
  static const char* const prefixes[] = {"rcs", "bcs", "vcs", "vecs", "ccs"};

  for (u32 i = 0; i < layout->engine_count; i++) {
    const struct engine* engine = &layout->engines[i];
    char own[16];

    snprintf(own, sizeof(own), "%s%u", prefixes[engine->class], engine->instance);
    if (layout->gts[engine->gt].tile == tile && !strcmp(own, name)) return i;
  }
  return -ENOENT;
}
