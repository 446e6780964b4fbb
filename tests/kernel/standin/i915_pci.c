// SPDX-License-Identifier: MIT OR GPL-2.0-only

// The variants, binding, SR-IOV and the DRM nodes.

#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_gem.h>
#include <drm/drm_ioctl.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>
#include <uapi/drm/i915_drm.h>

#include "i915.h"

// Not the usual 19.2 MHz, so a reader that assumes the clock gets a wrong load.
#define CLOCK_HZ 25000000

static const struct gt tile_gts[] = {{0, false, CLOCK_HZ}, {1, false, CLOCK_HZ}};
static const struct gt media_gts[] = {{0, false, CLOCK_HZ}, {0, true, CLOCK_HZ}};

static const struct engine dg2_engines[] = {
    {0, RCS, 0}, {0, BCS, 0}, {0, VCS, 0}, {0, VCS, 1}, {0, VECS, 0}, {0, VECS, 1}, {0, CCS, 0},
};
static const struct engine meteor_lake_engines[] = {
    {0, RCS, 0}, {0, BCS, 0}, {0, CCS, 0}, {1, VCS, 0}, {1, VCS, 1}, {1, VECS, 0},
};
static const struct engine max_engines[] = {
    {0, BCS, 0}, {0, CCS, 0}, {0, CCS, 1}, {1, BCS, 0}, {1, CCS, 0}, {1, CCS, 1},
};

#define LAYOUT(tiles, vram_bytes, gts_used, gt_list, engine_list)                             \
  {                                                                                           \
    .tile_count = tiles, .tile_vram_bytes = vram_bytes, .gt_count = gts_used, .gts = gt_list, \
    .engine_count = ARRAY_SIZE(engine_list), .engines = engine_list                           \
  }

static const struct layout dg2 = LAYOUT(1, 16ULL * SZ_1G, 1, tile_gts, dg2_engines);
static const struct layout meteor_lake = LAYOUT(1, 0, 2, media_gts, meteor_lake_engines);
static const struct layout max = LAYOUT(2, 64ULL * SZ_1G, 2, tile_gts, max_engines);

static const struct i915_variant variants[] = {
    {"upstream", I915_UPSTREAM, 0x56a0, &dg2},
    {"upstream-integrated", I915_UPSTREAM, 0x7d55, &meteor_lake},
    {"dkms", I915_DKMS, 0x7d55, &meteor_lake},
    {"prelim", I915_PRELIM, 0x56c0, &dg2},
    {"prelim-two-tile", I915_PRELIM, 0x0bd5, &max},
    {"prelim-old-firmware", I915_PRELIM, 0x56c0, &dg2, .old_firmware = true},
    {"prelim-guest", I915_PRELIM, 0x56c0, &dg2, .guest = true},
};

static const struct i915_variant* chosen = &variants[0];

static int choose(const char* name, const struct kernel_param* parameter) {
  for (u32 i = 0; i < ARRAY_SIZE(variants); i++) {
    if (!sysfs_streq(name, variants[i].name)) continue;
    WRITE_ONCE(chosen, &variants[i]);
    return 0;
  }
  return -EINVAL;
}

static const struct kernel_param_ops variant_ops = {.set = choose};
module_param_cb(i915_variant, &variant_ops, NULL, 0200);
MODULE_PARM_DESC(i915_variant, "What cards that are bound to i915 from now on look like");

u32 i915_engine_instance(const struct layout* layout, u32 engine) {
  u32 instance = 0;

  for (u32 i = 0; i < engine; i++) {
    if (layout->engines[i].class == layout->engines[engine].class) instance++;
  }
  return instance;
}

void i915_engine_name(const struct layout* layout, u32 engine, char name[static 16]) {
  static const char* const prefixes[] = {"rcs", "bcs", "vcs", "vecs", "ccs"};

  snprintf(name, 16, "%s%u", prefixes[layout->engines[engine].class],
           i915_engine_instance(layout, engine));
}

static int getparam_ioctl(struct drm_device* drm, void* data, struct drm_file* file) {
  const struct drm_i915_getparam* request = data;

  if (request->param != I915_PARAM_CS_TIMESTAMP_FREQUENCY) return -EINVAL;
  return put_user(CLOCK_HZ, request->value);
}

static const struct drm_ioctl_desc ioctls[] = {
    DRM_IOCTL_DEF_DRV(I915_GETPARAM, getparam_ioctl, DRM_RENDER_ALLOW),
};

DEFINE_DRM_GEM_FOPS(node_operations);

static const struct drm_driver driver = {
    .driver_features = DRIVER_GEM | DRIVER_RENDER,
    .name = "i915",
    .desc = "Stand-in for i915",
    .major = 1,
    .minor = 6,
    .ioctls = ioctls,
    .num_ioctls = ARRAY_SIZE(ioctls),
    .fops = &node_operations,
};

static void release(void* drm) { drm_dev_put(drm); }

static void unplug(void* drm) { drm_dev_unplug(drm); }

static int add_nodes(struct i915* i915) {
  struct device* device = &i915->card.pci->dev;
  struct drm_device* drm = drm_dev_alloc(&driver, device);

  if (IS_ERR(drm)) return PTR_ERR(drm);
  int error = devm_add_action_or_reset(device, release, drm);
  if (!error) error = drm_dev_register(drm, 0);
  if (!error) error = devm_add_action_or_reset(device, unplug, drm);
  return error ?: i915_sysfs_add(i915, &drm->primary->kdev->kobj);
}

// Otherwise no personality would match the card again.
static void restore_id(void* pci) { card_disguise(pci); }

static int i915_probe(struct pci_dev* pci, const struct pci_device_id* id) {
  card_disguise(pci);
  if (pci->is_virtfn) return -ENODEV;

  struct i915* i915 = vzalloc(sizeof(*i915));
  if (!i915) return -ENOMEM;
  pci_set_drvdata(pci, i915);
  i915->variant = READ_ONCE(chosen);
  pci->device = i915->variant->device_id;
  const int error =
      devm_add_action_or_reset(&pci->dev, restore_id, pci) ?: card_init(&i915->card, pci);
  if (error) return error;

  i915->card.layout = i915->variant->layout;
  return add_nodes(i915) ?: i915_pmu_add(i915);
}

static int i915_configure_sriov(struct pci_dev* pci, int vfs) {
  struct i915* i915 = pci_get_drvdata(pci);

  if (!vfs) {
    card_disable_vfs(&i915->card);
    return 0;
  }
  if (i915->variant->fork == I915_UPSTREAM || i915->variant->guest) return -ENOENT;
  return card_enable_vfs(&i915->card, vfs) ?: vfs;
}

static void i915_remove(struct pci_dev* pci) { i915_configure_sriov(pci, 0); }

struct pci_driver i915_pci_driver = {
    .name = "i915",
    .id_table = card_ids,
    .probe = i915_probe,
    .remove = i915_remove,
    .sriov_configure = i915_configure_sriov,
};
