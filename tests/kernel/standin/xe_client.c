// SPDX-License-Identifier: MIT OR GPL-2.0-only

// An open DRM node as a client with a load of its own, and its usage keys in fdinfo.

#include <drm/drm_file.h>
#include <drm/drm_print.h>
#include <linux/math64.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "xe.h"

#define CYCLES_PER_MS 19200

static struct card* card_of(struct drm_file* file) { return file->minor->dev->dev_private; }

// A file's private data is a meter for each engine. Its load is a part of the PF's.
static int set_load(struct drm_file* file, u32 engine, u32 permille) {
  struct card* card = card_of(file);
  struct meter* own = (struct meter*)file->driver_priv + engine;
  const u32 others = firmware_meter(&card->firmware, 0, engine).permille - own->permille;
  const int error = firmware_set_load(&card->firmware, 0, engine, others + permille);
  const ktime_t now = ktime_get();

  if (!error) *own = (struct meter){permille, now, meter_busy_ns(own, now)};
  power_follow_work(card);
  return error;
}

int xe_client_open(struct drm_device* drm, struct drm_file* file) {
  file->driver_priv = kcalloc(MAX_ENGINES, sizeof(struct meter), GFP_KERNEL);
  return file->driver_priv ? 0 : -ENOMEM;
}

void xe_client_close(struct drm_device* drm, struct drm_file* file) {
  const struct meter* meters = file->driver_priv;

  for (u32 engine = 0; engine < MAX_ENGINES; engine++) {
    if (meters[engine].permille) set_load(file, engine, 0);
  }
  kfree(meters);
}

// In place of submitting work, a program writes "ENGINE PERMILLE".
ssize_t xe_client_write(struct file* node, const char __user* text, size_t size, loff_t* offset) {
  struct drm_file* file = node->private_data;
  char line[32] = {};
  char name[16];
  u32 permille;

  if (size >= sizeof(line) || copy_from_user(line, text, size)) return -EINVAL;
  if (sscanf(line, "%15s %u", name, &permille) != 2) return -EINVAL;

  const int engine = layout_find_named_engine(card_of(file)->layout, 0, name);
  return engine < 0 ? engine : set_load(file, engine, permille) ?: (ssize_t)size;
}

// As in xe, a read wakes the card, and a capacity of 1 is left out.
void xe_client_show_fdinfo(struct drm_printer* printer, struct drm_file* file) {
  static const char* const names[] = {"rcs", "bcs", "vcs", "vecs", "ccs"};
  struct card* card = card_of(file);
  const struct meter* meters = file->driver_priv;

  power_touch(card);
  const ktime_t now = ktime_get();
  for (u32 kind = 0; kind < ARRAY_SIZE(names); kind++) {
    u64 busy_ns = 0;
    u32 capacity = 0;

    for (u32 engine = 0; engine < card->layout->engine_count; engine++) {
      if (card->layout->engines[engine].class != kind) continue;
      busy_ns += meter_busy_ns(&meters[engine], now);
      capacity++;
    }
    if (!capacity) continue;
    drm_printf(printer, "drm-cycles-%s:\t%llu\n", names[kind],
               mul_u64_u32_div(busy_ns, CYCLES_PER_MS, NSEC_PER_MSEC));
    drm_printf(printer, "drm-total-cycles-%s:\t%llu\n", names[kind],
               mul_u64_u32_div(now, CYCLES_PER_MS, NSEC_PER_MSEC));
    if (capacity > 1) drm_printf(printer, "drm-engine-capacity-%s:\t%u\n", names[kind], capacity);
  }
}
