// SPDX-License-Identifier: MIT OR GPL-2.0-only

#include "guc.h"

#include <linux/debugfs.h>
#include <linux/math64.h>

#include "abi/guc_actions_abi.h"
#include "xe_guc_fwif.h"

// What a record says: the work up to some moment, and since when more has been running.
struct progress {
  u64 busy_ns;
  ktime_t running_since;  // 0: it is not
};

void guc_unknowns_init(struct guc_unknowns* unknowns, struct dentry* folder) {
  unknowns->tick_permille = 1000;
  debugfs_create_u32("tick_permille", 0600, folder, &unknowns->tick_permille);
  debugfs_create_u32("first_update_ms", 0600, folder, &unknowns->first_update_ms);
  debugfs_create_u32("idle_record", 0600, folder, &unknowns->idle_record);
  debugfs_create_u32("round_us", 0600, folder, &unknowns->round_us);
  debugfs_create_atomic_t("stamp_skew_us", 0600, folder, &unknowns->stamp_skew_us);
  debugfs_create_bool("refuse_functions", 0600, folder, &unknowns->refuse_functions);
  debugfs_create_bool("forget_functions", 0600, folder, &unknowns->forget_functions);
}

static u32 frequency_hz(const struct guc* guc) {
  return mul_u64_u32_div(guc->card->layout->gts[guc->gt].clock_hz, guc->unknowns->tick_permille,
                         1000);
}

u64 guc_ticks(const struct guc* guc, u64 ns) {
  return mul_u64_u32_div(ns, frequency_hz(guc), NSEC_PER_SEC);
}

// Without rounds a load is smooth, and always running. With them it is one burst in each, and GuC
// writes only as that starts and stops. Functions take turns: a burst ends `early_ns` before its
// round.
static struct progress progress_of(const struct meter* meter, s64 round_ns, s64 early_ns,
                                   ktime_t now) {
  if (!round_ns) return (struct progress){meter_busy_ns(meter, now), meter->permille ? now : 0};

  const ktime_t end = now - (now + early_ns) % round_ns + round_ns;
  const u64 done_ns = meter_busy_ns(meter, max(end - round_ns, meter->since));
  const ktime_t start = end - (meter_busy_ns(meter, end) - done_ns);

  return (struct progress){done_ns, now >= start ? start : 0};
}

// The low half of the clock. 0 would mean idle.
static u32 stamp(const struct guc* guc, ktime_t at) {
  return (u32)guc_ticks(guc, at + atomic_read(&guc->unknowns->stamp_skew_us) * NSEC_PER_USEC) ?: 1;
}

// `function` is WHOLE_DEVICE for the device's buffer.
static void write_record(struct guc* guc, struct guc_buffer* buffer, u32 function, u32 engine) {
  const struct guc_unknowns* unknowns = guc->unknowns;
  const ktime_t now = ktime_get();

  buffer->written |= now >= ktime_add_ms(buffer->given_at, unknowns->first_update_ms);
  if (!buffer->written) return;

  const u32 index = function == WHOLE_DEVICE ? 0 : function;
  const struct engine* place = &guc->card->layout->engines[engine];
  struct guc_engine_activity* record =
      &buffer->data[index].engine_activity[place->class][place->instance];
  const struct meter meter = firmware_meter(&guc->card->firmware, function, engine);
  const u32 extent = meter.permille || meter.earlier_ns ? IDLE_WHOLE : unknowns->idle_record;

  buffer->metadata[index].guc_tsc_frequency_hz = frequency_hz(guc);
  buffer->metadata[index].global_change_num = ++guc->writes;
  if (extent == IDLE_NOTHING) return;
  record->quanta_ratio = firmware_quanta_ratio(&guc->card->firmware, function);
  if (extent == IDLE_RATIO_ONLY) return;

  const s64 round_ns = unknowns->round_us * NSEC_PER_USEC;
  s64 early_ns = 0;
  for (u32 other = 0; round_ns && other < index; other++) {
    early_ns += round_ns * firmware_meter(&guc->card->firmware, other, engine).permille / FULL_LOAD;
  }
  const struct progress progress = progress_of(&meter, round_ns, early_ns, now);
  record->active_ticks = guc_ticks(guc, progress.busy_ns);
  record->last_update_tick = progress.running_since ? stamp(guc, progress.running_since) : 0;
  record->change_num = (u16)guc->writes ?: 1;
}

void guc_catch_up(struct guc* guc, u32 function, u32 engine) {
  if (!guc->functions.count) {
    write_record(guc, &guc->device, WHOLE_DEVICE, engine);
  } else if (function < guc->functions.count) {
    write_record(guc, &guc->functions, function, engine);
  }
}

static void for_each_record(struct guc* guc, u32 functions, void visit(struct guc*, u32, u32)) {
  const struct layout* layout = guc->card->layout;

  for (u32 engine = 0; engine < layout->engine_count; engine++) {
    if (layout->engines[engine].gt != guc->gt) continue;
    for (u32 function = 0; function < functions; function++) visit(guc, function, engine);
  }
}

static void count_anew(struct guc* guc, u32 function, u32 engine) {
  firmware_clear_meter(&guc->card->firmware, function, engine);
}

// `addresses` are the metadata's and the records', each a low and a high word.
static struct guc_buffer buffer_at(const struct guc* guc, const u32* addresses, u32 count) {
  return (struct guc_buffer){guc->memory + addresses[0], guc->memory + addresses[2], count,
                             ktime_get()};
}

int guc_act(struct guc* guc, const u32* action) {
  switch (action[0]) {
    case XE_GUC_ACTION_SET_DEVICE_ENGINE_ACTIVITY_BUFFER:
      guc->device = buffer_at(guc, &action[1], 1);
      return 0;
    case XE_GUC_ACTION_SET_FUNCTION_ENGINE_ACTIVITY_BUFFER:
      if (action[1] && guc->unknowns->refuse_functions) return -EIO;
      guc->functions = buffer_at(guc, &action[2], action[1]);
      for_each_record(guc, guc->functions.count, count_anew);
      return 0;
    default: return -EOPNOTSUPP;
  }
}

// The records stay as they are at this moment, until the first update after it.
void guc_reset(struct guc* guc) {
  for_each_record(guc, guc->functions.count ?: 1, guc_catch_up);
  guc->functions.given_at = ktime_get();
  guc->functions.written = false;
  if (guc->unknowns->forget_functions) guc->functions.count = 0;
}
