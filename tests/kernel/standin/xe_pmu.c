// SPDX-License-Identifier: MIT OR GPL-2.0-only

// The perf PMU, /sys/bus/event_source/devices/xe_ADDRESS/.

#include <linux/bitfield.h>
#include <linux/string.h>

#include "xe.h"

#define FIELD_EVENT GENMASK_ULL(11, 0)
#define FIELD_INSTANCE GENMASK_ULL(19, 12)
#define FIELD_CLASS GENMASK_ULL(27, 20)
#define FIELD_FUNCTION GENMASK_ULL(59, 44)
#define FIELD_GT GENMASK_ULL(63, 60)

enum { C6_RESIDENCY = 1, ACTIVE_TICKS, TOTAL_TICKS, ACTUAL_FREQUENCY, REQUESTED_FREQUENCY };

// The GTs never sleep and never change speed.
#define FREQUENCY_MHZ 2400

#define TEXT_FILE(name, text)                                                                     \
  (&(struct perf_pmu_events_attr){.attr = __ATTR(name, 0444, text_show, NULL), .event_str = text} \
        .attr.attr)

static ssize_t text_show(struct device* device, struct device_attribute* attr, char* page) {
  return sysfs_emit(page, "%s\n", container_of(attr, struct perf_pmu_events_attr, attr)->event_str);
}

// clang-format off
static struct attribute* format_files[] = {
    TEXT_FILE(event, "config:0-11"),
    TEXT_FILE(engine_instance, "config:12-19"),
    TEXT_FILE(engine_class, "config:20-27"),
    TEXT_FILE(function, "config:44-59"),
    TEXT_FILE(gt, "config:60-63"),
    NULL,
};

static struct attribute* event_files[] = {
    TEXT_FILE(gt-c6-residency, "event=0x01"),
    TEXT_FILE(gt-c6-residency.unit, "ms"),
    TEXT_FILE(engine-active-ticks, "event=0x02"),
    TEXT_FILE(engine-total-ticks, "event=0x03"),
    TEXT_FILE(gt-actual-frequency, "event=0x04"),
    TEXT_FILE(gt-actual-frequency.unit, "MHz"),
    TEXT_FILE(gt-requested-frequency, "event=0x05"),
    TEXT_FILE(gt-requested-frequency.unit, "MHz"),
    NULL,
};
// clang-format on

static const struct attribute_group format_group = {.name = "format", .attrs = format_files};
static const struct attribute_group events_group = {.name = "events", .attrs = event_files};
static const struct attribute_group* groups[] = {&format_group, &events_group, NULL};

static struct xe* xe_of(const struct perf_event* event) {
  return container_of(event->pmu, struct xe, pmu);
}

static int find_engine(const struct xe* xe, u64 config) {
  const struct engine wanted = {
      .gt = FIELD_GET(FIELD_GT, config),
      .class = FIELD_GET(FIELD_CLASS, config),
      .instance = FIELD_GET(FIELD_INSTANCE, config),
  };

  return layout_find_engine(xe->card.layout, wanted);
}

static bool exists(const struct xe* xe, u64 config) {
  if (FIELD_GET(FIELD_GT, config) >= xe->card.layout->gt_count) return false;

  switch (FIELD_GET(FIELD_EVENT, config)) {
    case ACTIVE_TICKS:
    case TOTAL_TICKS:
      // Any VF that the card could have opens, enabled or not.
      return find_engine(xe, config) >= 0 &&
             FIELD_GET(FIELD_FUNCTION, config) <= pci_sriov_get_totalvfs(xe->card.pci);
    case C6_RESIDENCY:
    case ACTUAL_FREQUENCY:
    case REQUESTED_FREQUENCY: return !(config & (FIELD_INSTANCE | FIELD_CLASS | FIELD_FUNCTION));
    default: return false;
  }
}

static u64 raw_value(const struct perf_event* event) {
  struct xe* xe = xe_of(event);
  const u64 config = event->attr.config;
  const u32 function = FIELD_GET(FIELD_FUNCTION, config);

  switch (FIELD_GET(FIELD_EVENT, config)) {
    case ACTIVE_TICKS: return xe_active_ticks(xe, function, find_engine(xe, config));
    case TOTAL_TICKS: return xe_total_ticks(xe, function, find_engine(xe, config));
    case C6_RESIDENCY: return 0;
    // A frequency is a gauge that every read adds to the count.
    default: return local64_read(&event->hw.prev_count) + FREQUENCY_MHZ;
  }
}

static void event_destroy(struct perf_event* event) { power_put(&xe_of(event)->card); }

// An event keeps the card awake for as long as it is open.
static int event_init(struct perf_event* event) {
  struct xe* xe = xe_of(event);

  if (!READ_ONCE(xe->pmu_registered)) return -ENODEV;
  if (event->attr.type != event->pmu->type) return -ENOENT;
  if (is_sampling_event(event) || event->cpu < 0) return -EINVAL;
  if (!exists(xe, event->attr.config)) return -ENOENT;
  power_get(&xe->card);
  event->destroy = event_destroy;
  return 0;
}

// A raw value that falls wraps the count. After an unbind, reads succeed with the last count.
static void event_update(struct perf_event* event) {
  if (!READ_ONCE(xe_of(event)->pmu_registered)) return;

  const u64 raw = raw_value(event);
  local64_add(raw - local64_xchg(&event->hw.prev_count, raw), &event->count);
}

static void event_read(struct perf_event* event) {
  struct xe* xe = xe_of(event);
  const u64 config = event->attr.config;
  const u32 kind = FIELD_GET(FIELD_EVENT, config);

  if (kind == ACTIVE_TICKS || kind == TOTAL_TICKS) {
    control_count_read(&xe->card, find_engine(xe, config), FIELD_GET(FIELD_FUNCTION, config),
                       event);
  }
  event_update(event);
}

static void event_start(struct perf_event* event, int flags) {
  local64_set(&event->hw.prev_count, raw_value(event));
}

static void event_stop(struct perf_event* event, int flags) {
  if (flags & PERF_EF_UPDATE) event_update(event);
}

static int event_add(struct perf_event* event, int flags) {
  if (flags & PERF_EF_START) event_start(event, flags);
  return 0;
}

static void event_del(struct perf_event* event, int flags) { event_stop(event, PERF_EF_UPDATE); }

static void pmu_remove(void* data) {
  struct xe* xe = data;

  WRITE_ONCE(xe->pmu_registered, false);
  card_unregister_pmu(&xe->pmu);
}

int xe_pmu_add(struct xe* xe) {
  char* name = kasprintf(GFP_KERNEL, "xe_%s", pci_name(xe->card.pci));

  if (!name) return -ENOMEM;
  xe->pmu = (struct pmu){
      .module = THIS_MODULE,
      .attr_groups = groups,
      .scope = PERF_PMU_SCOPE_SYS_WIDE,  // the core then provides `cpumask`
      .task_ctx_nr = perf_invalid_context,
      .event_init = event_init,
      .add = event_add,
      .del = event_del,
      .start = event_start,
      .stop = event_stop,
      .read = event_read,
  };
  xe->pmu_registered = true;
  return perf_pmu_register(&xe->pmu, strreplace(name, ':', '_'), -1)
             ?: devm_add_action_or_reset(&xe->card.pci->dev, pmu_remove, xe);
}
