// SPDX-License-Identifier: MIT OR GPL-2.0-only

// xe's folders under the PCI device: tileT/gtG and sriov_admin/{pf,vfN}/profile.

#include <linux/sizes.h>
#include <linux/slab.h>

#include "xe.h"

struct folder {
  struct kobject kobject;
  struct card* card;
  u32 index;  // of its tile, GT or function
  u32 priority;
};

static struct folder* folder_of(struct kobject* kobject) {
  return container_of(kobject, struct folder, kobject);
}

static void folder_free(struct kobject* kobject) { kfree(folder_of(kobject)); }

static void folder_remove(void* kobject) { kobject_put(kobject); }

static const struct kobj_type folder_type = {.release = folder_free, .sysfs_ops = &kobj_sysfs_ops};

// `name` may hold a %u for the index. A `parent` that is an error is passed on.
static struct kobject* folder_add(struct card* card, struct kobject* parent, const char* name,
                                  u32 index) {
  if (IS_ERR(parent)) return parent;

  struct folder* folder = kzalloc(sizeof(*folder), GFP_KERNEL);
  if (!folder) return ERR_PTR(-ENOMEM);
  folder->card = card;
  folder->index = index;
  kobject_init(&folder->kobject, &folder_type);

  int error = devm_add_action_or_reset(&card->pci->dev, folder_remove, &folder->kobject);
  if (!error) error = kobject_add(&folder->kobject, parent, name, index);
  return error ? ERR_PTR(error) : &folder->kobject;
}

static ssize_t exec_quantum_ms_show(struct kobject* kobject, struct kobj_attribute* attribute,
                                    char* page) {
  const struct folder* folder = folder_of(kobject);

  return sysfs_emit(page, "%u\n", firmware_quantum_ms(&folder->card->firmware, folder->index));
}

static ssize_t exec_quantum_ms_store(struct kobject* kobject, struct kobj_attribute* attribute,
                                     const char* text, size_t size) {
  const struct folder* folder = folder_of(kobject);
  u32 quantum_ms;
  const int error = kstrtou32(text, 0, &quantum_ms);

  if (error) return error;
  firmware_set_quantum_ms(&folder->card->firmware, folder->index, quantum_ms);
  return size;
}

static const char* const priorities[] = {"low", "normal", "high"};

// "[low] normal high". Only the PF can be high.
static ssize_t sched_priority_show(struct kobject* kobject, struct kobj_attribute* attribute,
                                   char* page) {
  const struct folder* folder = folder_of(kobject);
  const u32 count = ARRAY_SIZE(priorities) - (folder->index ? 1 : 0);
  int size = 0;

  for (u32 i = 0; i < count; i++) {
    size += sysfs_emit_at(page, size, i == folder->priority ? "[%s]%c" : "%s%c", priorities[i],
                          i + 1 < count ? ' ' : '\n');
  }
  return size;
}

static ssize_t sched_priority_store(struct kobject* kobject, struct kobj_attribute* attribute,
                                    const char* text, size_t size) {
  const int priority = sysfs_match_string(priorities, text);

  if (priority < 0) return priority;
  folder_of(kobject)->priority = priority;
  return size;
}

// The PF and the enabled VFs get equal parts.
static ssize_t vram_quota_show(struct kobject* kobject, struct kobj_attribute* attribute,
                               char* page) {
  const struct folder* folder = folder_of(kobject);
  const struct layout* layout = folder->card->layout;
  const u32 vfs = pci_num_vf(folder->card->pci);
  const u64 part = round_down(layout->tile_count * layout->tile_vram_bytes / (vfs + 1), SZ_2M);

  return sysfs_emit(page, "%llu\n", folder->index <= vfs ? part : 0);
}

static struct kobj_attribute quantum_file = __ATTR_RW(exec_quantum_ms);
static struct kobj_attribute quota_file = __ATTR_RO(vram_quota);
static struct kobj_attribute pf_priority_file = __ATTR_RW(sched_priority);
static struct kobj_attribute vf_priority_file = __ATTR_RO(sched_priority);
static struct attribute* pf_files[] = {&quantum_file.attr, &pf_priority_file.attr, NULL};
static struct attribute* vf_files[] = {&quantum_file.attr, &vf_priority_file.attr, &quota_file.attr,
                                       NULL};
static const struct attribute_group pf_profile = {.name = "profile", .attrs = pf_files};
static const struct attribute_group vf_profile = {.name = "profile", .attrs = vf_files};

// GTs are numbered across the card, not within their tile.
static int add_tile(struct card* card, u32 index) {
  struct kobject* tile = folder_add(card, &card->pci->dev.kobj, "tile%u", index);
  int error = 0;

  for (u32 gt = 0; gt < card->layout->gt_count && !error; gt++) {
    if (card->layout->gts[gt].tile != index) continue;
    error = xe_clock_add(card, folder_add(card, tile, "gt%u", gt));
  }
  return error;
}

// Every VF that the card could have gets a folder, enabled or not.
static int add_sriov_admin(struct card* card) {
  struct kobject* admin = folder_add(card, &card->pci->dev.kobj, "sriov_admin", 0);
  int error = 0;

  for (u32 function = 0; function <= pci_sriov_get_totalvfs(card->pci) && !error; function++) {
    struct kobject* folder = folder_add(card, admin, function ? "vf%u" : "pf", function);

    if (IS_ERR(folder)) return PTR_ERR(folder);
    error = sysfs_create_group(folder, function ? &vf_profile : &pf_profile);
  }
  return error;
}

int xe_sysfs_add(struct card* card) {
  for (u32 tile = 0; tile < card->layout->tile_count; tile++) {
    const int error = add_tile(card, tile);

    if (error) return error;
  }
  return add_sriov_admin(card);
}
