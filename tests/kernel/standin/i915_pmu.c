// SPDX-License-Identifier: MIT OR GPL-2.0-only

// The perf PMU: /sys/bus/event_source/devices/i915_ADDRESS/, or i915/ for an integrated GPU.

#include <linux/bitfield.h>
#include <linux/string.h>

#include "i915.h"

#define FIELD_SAMPLE GENMASK_ULL(3, 0)
#define FIELD_INSTANCE GENMASK_ULL(11, 4)
#define FIELD_CLASS GENMASK_ULL(19, 12)
#define FIELD_COUNTER GENMASK_ULL(43, 0)
#define FIELD_FUNCTION GENMASK_ULL(59, 44)  // prelim only: 0 the device, 1 the PF, n + 1 VF n
#define FIELD_GT GENMASK_ULL(63, 60)

enum { BUSY, WAIT, SEMA, BUSY_TICKS = 8, TOTAL_TICKS };
enum { ACTUAL_FREQUENCY = 0x100000, REQUESTED_FREQUENCY, INTERRUPTS, RC6_RESIDENCY };

// The GTs never sleep and never change speed.
#define FREQUENCY_MHZ 2400
#define INTERRUPTS_PER_SECOND 100

#define MAX_FILES 256

struct event_kind {
  const char* name;
  u64 config;
  const char* unit;
};

static const struct event_kind engine_kinds[] = {
    {"busy", BUSY, "ns"},
    {"wait", WAIT, "ns"},
    {"sema", SEMA, "ns"},
    {"busy-ticks", BUSY_TICKS},
    {"total-active-ticks", TOTAL_TICKS},
};

static const struct event_kind gt_kinds[] = {
    {"actual-frequency", ACTUAL_FREQUENCY, "M"},
    {"requested-frequency", REQUESTED_FREQUENCY, "M"},
    {"interrupts", INTERRUPTS},
    {"rc6-residency", RC6_RESIDENCY, "ns"},
};

static struct i915* i915_of(const struct perf_event* event) {
  return container_of(event->pmu, struct i915, pmu);
}

static bool is_engine_event(u64 config) { return (config & FIELD_COUNTER) < ACTUAL_FREQUENCY; }

static u64 engine_config(const struct layout* layout, u32 engine) {
  return FIELD_PREP(FIELD_CLASS, layout->engines[engine].class) |
         FIELD_PREP(FIELD_INSTANCE, i915_engine_instance(layout, engine));
}

static int find_engine(const struct layout* layout, u64 config) {
  for (u32 i = 0; i < layout->engine_count; i++) {
    if (engine_config(layout, i) == (config & (FIELD_CLASS | FIELD_INSTANCE))) return i;
  }
  return -ENODEV;
}

// The error of an open. What has one is not listed either.
static int event_status(const struct i915* i915, u64 config) {
  const bool prelim = i915->variant->fork == I915_PRELIM;

  if (i915->variant->guest) return -ENODEV;
  if (!prelim && (config & FIELD_FUNCTION)) return -ENOENT;
  if (!is_engine_event(config)) {
    const u32 gts = (config & FIELD_COUNTER) == INTERRUPTS ? 1 : i915->card.layout->gt_count;

    return (config & FIELD_COUNTER) <= RC6_RESIDENCY && FIELD_GET(FIELD_GT, config) < gts ? 0
                                                                                          : -ENOENT;
  }
  if (find_engine(i915->card.layout, config) < 0) return -ENODEV;
  switch (FIELD_GET(FIELD_SAMPLE, config)) {
    case BUSY: return prelim ? -ENODEV : 0;  // in SR-IOV mode, even with no VFs
    case WAIT:
    case SEMA: return 0;
    case BUSY_TICKS:
    case TOTAL_TICKS: return prelim ? 0 : -ENOENT;
    default: return -ENOENT;
  }
}

struct record {
  u64 busy_ns;
  u32 quanta_ratio;
};

// `number` is the function as the PMU numbers it.
static struct record read_record(struct i915* i915, u32 number, u32 engine) {
  struct firmware* firmware = &i915->card.firmware;
  // Old firmware has one record, which i915 gives out for the PF too.
  const bool old = i915->variant->old_firmware;
  const u32 function = number == 0 || (number == 1 && old) ? WHOLE_DEVICE : number - 1;

  if (function != WHOLE_DEVICE && (old || function > pci_num_vf(i915->card.pci))) {
    return (struct record){};
  }

  const struct meter meter = firmware_meter(firmware, function, engine);
  return (struct record){meter_busy_ns(&meter, ktime_get()),
                         firmware_quanta_ratio(firmware, function)};
}

static u64 engine_value(struct i915* i915, u64 config) {
  const struct layout* layout = i915->card.layout;
  const u32 hz = layout->gts[0].clock_hz;
  const struct record record =
      read_record(i915, FIELD_GET(FIELD_FUNCTION, config), find_engine(layout, config));

  switch (FIELD_GET(FIELD_SAMPLE, config)) {
    case BUSY: return record.busy_ns;
    case BUSY_TICKS: return mul_u64_u32_div(record.busy_ns, hz, NSEC_PER_SEC);
    case TOTAL_TICKS:
      return mul_u64_u32_div(ktime_get(), hz, NSEC_PER_SEC) * record.quanta_ratio / FULL_RATIO;
    default: return 0;
  }
}

static u64 raw_value(const struct perf_event* event) {
  const u64 config = event->attr.config;

  if (is_engine_event(config)) return engine_value(i915_of(event), config);
  switch (config & FIELD_COUNTER) {
    case INTERRUPTS: return mul_u64_u32_div(ktime_get(), INTERRUPTS_PER_SECOND, NSEC_PER_SEC);
    case RC6_RESIDENCY: return 0;
    default: return mul_u64_u32_div(ktime_get(), FREQUENCY_MHZ, NSEC_PER_SEC);  // MHz × seconds
  }
}

static int event_init(struct perf_event* event) {
  if (!READ_ONCE(i915_of(event)->pmu_registered)) return -ENODEV;
  if (event->attr.type != event->pmu->type) return -ENOENT;
  if (is_sampling_event(event) || event->cpu < 0) return -EINVAL;
  return event_status(i915_of(event), event->attr.config);
}

static void event_read(struct perf_event* event) {
  if (!READ_ONCE(i915_of(event)->pmu_registered)) return;

  const u64 raw = raw_value(event);
  local64_add(raw - local64_xchg(&event->hw.prev_count, raw), &event->count);
}

static void event_start(struct perf_event* event, int flags) {
  local64_set(&event->hw.prev_count, raw_value(event));
}

static void event_stop(struct perf_event* event, int flags) {
  if (flags & PERF_EF_UPDATE) event_read(event);
}

static int event_add(struct perf_event* event, int flags) {
  if (flags & PERF_EF_START) event_start(event, flags);
  return 0;
}

static void event_del(struct perf_event* event, int flags) { event_stop(event, PERF_EF_UPDATE); }

struct text_file {
  struct device_attribute attribute;
  char name[48];
  char text[32];
};

// The events depend on the card, so its PMU's files are made for it, and last as long.
struct pmu_files {
  u32 count;
  struct text_file files[MAX_FILES];
  struct attribute* list[MAX_FILES + 1];
  struct attribute_group events;
  const struct attribute_group* groups[3];
};

static ssize_t text_show(struct device* device, struct device_attribute* attribute, char* page) {
  return sysfs_emit(page, "%s\n", container_of(attribute, struct text_file, attribute)->text);
}

// Events name `config` itself, and the function and GT bits are not published.
static struct text_file id_file = {__ATTR(i915_eventid, 0444, text_show, NULL), "", "config:0-20"};
static struct attribute* format_files[] = {&id_file.attribute.attr, NULL};
static const struct attribute_group format_group = {.name = "format", .attrs = format_files};

static void list_file(struct pmu_files* made, const char* name, const char* suffix,
                      const char* text) {
  if (WARN_ON(made->count == MAX_FILES)) return;

  struct text_file* file = &made->files[made->count];
  snprintf(file->name, sizeof(file->name), "%s%s", name, suffix);
  strscpy(file->text, text, sizeof(file->text));
  file->attribute = (struct device_attribute){{file->name, 0444}, text_show};
  made->list[made->count++] = &file->attribute.attr;
}

static void list_event(const struct i915* i915, struct pmu_files* made, const char* name,
                       const struct event_kind* kind, u64 place) {
  char text[32];

  if (event_status(i915, place | kind->config)) return;
  snprintf(text, sizeof(text), "config=0x%llx", place | kind->config);
  list_file(made, name, "", text);
  if (kind->unit) list_file(made, name, ".unit", kind->unit);
}

static void list_events(const struct i915* i915, struct pmu_files* made) {
  const struct layout* layout = i915->card.layout;
  char name[40];
  char engine[16];

  for (u32 i = 0; i < layout->engine_count; i++) {
    i915_engine_name(layout, i, engine);
    for (u32 k = 0; k < ARRAY_SIZE(engine_kinds); k++) {
      snprintf(name, sizeof(name), "%s-%s", engine, engine_kinds[k].name);
      list_event(i915, made, name, &engine_kinds[k], engine_config(layout, i));
    }
  }
  for (u32 gt = 0; gt < layout->gt_count; gt++) {
    for (u32 k = 0; k < ARRAY_SIZE(gt_kinds); k++) {
      const bool plain = layout->gt_count == 1 || gt_kinds[k].config == INTERRUPTS;

      snprintf(name, sizeof(name), plain ? "%s" : "%s-gt%u", gt_kinds[k].name, gt);
      list_event(i915, made, name, &gt_kinds[k], FIELD_PREP(FIELD_GT, gt));
    }
  }
}

static void pmu_remove(void* data) {
  struct i915* i915 = data;

  WRITE_ONCE(i915->pmu_registered, false);
  card_unregister_pmu(&i915->pmu);
}

int i915_pmu_add(struct i915* i915) {
  const bool discrete = i915->card.layout->tile_vram_bytes;
  char* name = kasprintf(GFP_KERNEL, discrete ? "i915_%s" : "i915", pci_name(i915->card.pci));
  struct pmu_files* made = kvzalloc(sizeof(*made), GFP_KERNEL);

  if (!name || !made) return -ENOMEM;
  list_events(i915, made);
  made->events = (struct attribute_group){.name = "events", .attrs = made->list};
  made->groups[0] = &format_group;
  made->groups[1] = &made->events;
  i915->pmu = (struct pmu){
      .module = THIS_MODULE,
      .attr_groups = made->groups,
      .scope = PERF_PMU_SCOPE_SYS_WIDE,
      .task_ctx_nr = perf_invalid_context,
      .event_init = event_init,
      .add = event_add,
      .del = event_del,
      .start = event_start,
      .stop = event_stop,
      .read = event_read,
  };
  i915->pmu_registered = true;
  return perf_pmu_register(&i915->pmu, strreplace(name, ':', '_'), -1)
             ?: devm_add_action_or_reset(&i915->card.pci->dev, pmu_remove, i915);
}
