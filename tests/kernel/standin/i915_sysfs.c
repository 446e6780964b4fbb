// SPDX-License-Identifier: MIT OR GPL-2.0-only

// i915's folders under drm/cardN: engine/, gt/ and the forks' prelim_iov/.

#include <linux/sizes.h>

#include "i915.h"

// Once `error` is set, nothing more is added.
struct tree {
  struct i915* i915;
  int error;
};

struct file_entry {
  struct kobj_attribute attribute;
  struct i915* i915;
  u32 function;
};

typedef ssize_t show_function(struct kobject*, struct kobj_attribute*, char*);

static struct file_entry* entry_of(struct kobj_attribute* attribute) {
  return container_of(attribute, struct file_entry, attribute);
}

static void remove_folder(void* kobject) { kobject_put(kobject); }

// `format` may hold a %u for the index.
static struct kobject* add_folder(struct tree* tree, struct kobject* parent, const char* format,
                                  u32 index) {
  char name[16];

  if (tree->error) return NULL;
  snprintf(name, sizeof(name), format, index);
  struct kobject* folder = kobject_create_and_add(name, parent);
  tree->error = folder ? devm_add_action_or_reset(&tree->i915->card.pci->dev, remove_folder, folder)
                       : -ENOMEM;
  return folder;
}

static ssize_t store_quantum(struct kobject* folder, struct kobj_attribute* file, const char* text,
                             size_t size) {
  const struct file_entry* entry = entry_of(file);
  u32 quantum_ms;
  const int error = kstrtou32(text, 0, &quantum_ms);

  if (error) return error;
  firmware_set_quantum_ms(&entry->i915->card.firmware, entry->function, quantum_ms);
  return size;
}

// An entry lasts as long as its card. Only quanta can be written.
static void add_file(struct tree* tree, struct kobject* folder, const char* name,
                     show_function* show, u32 function) {
  if (tree->error) return;

  struct file_entry* entry = kmalloc(sizeof(*entry), GFP_KERNEL);
  if (entry) *entry = (struct file_entry){{{name, 0444}, show}, tree->i915, function};
  if (entry && !strcmp(name, "exec_quantum_ms")) {
    entry->attribute.attr.mode = 0644;
    entry->attribute.store = store_quantum;
  }
  tree->error = entry ? sysfs_create_file(folder, &entry->attribute.attr) : -ENOMEM;
}

static ssize_t show_mode(struct kobject* folder, struct kobj_attribute* file, char* page) {
  return sysfs_emit(page, "SR-IOV %s\n", entry_of(file)->i915->variant->guest ? "VF" : "PF");
}

static ssize_t show_vram(struct kobject* folder, struct kobj_attribute* file, char* page) {
  return sysfs_emit(page, "%#llx\n", entry_of(file)->i915->card.layout->tile_vram_bytes);
}

static ssize_t show_quantum(struct kobject* folder, struct kobj_attribute* file, char* page) {
  const struct file_entry* entry = entry_of(file);

  return sysfs_emit(page, "%u\n",
                    firmware_quantum_ms(&entry->i915->card.firmware, entry->function));
}

// VF n has n GiB on each tile, and uses n MiB.
static ssize_t show_quota(struct kobject* folder, struct kobj_attribute* file, char* page) {
  return sysfs_emit(page, "%llu\n", (u64)entry_of(file)->function * SZ_1G);
}

static ssize_t show_use(struct kobject* folder, struct kobj_attribute* file, char* page) {
  return sysfs_emit(page, "%llu\n", (u64)entry_of(file)->function * SZ_1M);
}

static void add_function(struct tree* tree, struct kobject* iov, u32 function) {
  const struct layout* layout = tree->i915->card.layout;
  const bool prelim = tree->i915->variant->fork == I915_PRELIM;
  struct kobject* folder = add_folder(tree, iov, function ? "vf%u" : "pf", function);

  for (u32 i = 0; i < layout->gt_count; i++) {
    struct kobject* gt =
        add_folder(tree, folder, prelim && layout->gt_count == 1 ? "gt" : "gt%u", i);

    add_file(tree, gt, "exec_quantum_ms", show_quantum, function);
    if (prelim && function) add_file(tree, gt, "lmem_quota", show_quota, function);
  }
  if (prelim && function) {
    add_file(tree, add_folder(tree, folder, "telemetry", 0), "lmem_alloc_size", show_use, function);
  }
}

static void add_iov(struct tree* tree, struct kobject* node) {
  struct kobject* iov = add_folder(tree, node, "prelim_iov", 0);

  add_file(tree, iov, "mode", show_mode, 0);
  if (tree->i915->variant->guest) return;
  for (u32 i = 0; i <= pci_sriov_get_totalvfs(tree->i915->card.pci); i++)
    add_function(tree, iov, i);
}

int i915_sysfs_add(struct i915* i915, struct kobject* node) {
  const struct layout* layout = i915->card.layout;
  struct tree tree = {i915};
  struct kobject* engines = add_folder(&tree, node, "engine", 0);
  struct kobject* gts = add_folder(&tree, node, "gt", 0);

  for (u32 i = 0; i < layout->engine_count; i++) {
    char name[16];

    i915_engine_name(layout, i, name);
    add_folder(&tree, engines, name, 0);
  }
  for (u32 i = 0; i < layout->gt_count; i++) {
    struct kobject* gt = add_folder(&tree, gts, "gt%u", i);

    if (layout->tile_count > 1) add_file(&tree, gt, "addr_range", show_vram, 0);
  }
  if (i915->variant->fork != I915_UPSTREAM) add_iov(&tree, node);
  return tree.error;
}
