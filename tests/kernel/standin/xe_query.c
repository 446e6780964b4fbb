// SPDX-License-Identifier: MIT OR GPL-2.0-only

// The DRM nodes, cardN and renderDN, and their one ioctl: DRM_IOCTL_XE_DEVICE_QUERY.

#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_gem.h>
#include <drm/drm_ioctl.h>
#include <linux/cleanup.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <uapi/drm/xe_drm.h>

#include "xe.h"

#define ANSWER_CAPACITY SZ_4K

// Each of these fills a zeroed buffer and returns the size of its answer.

static size_t answer_engines(const struct card* card, struct drm_xe_query_engines* answer) {
  answer->num_engines = card->layout->engine_count;
  for (u32 i = 0; i < answer->num_engines; i++) {
    const struct engine* engine = &card->layout->engines[i];

    answer->engines[i].instance = (struct drm_xe_engine_class_instance){
        .engine_class = engine->class,
        .engine_instance = engine->instance,
        .gt_id = engine->gt,
    };
  }
  return struct_size(answer, engines, answer->num_engines);
}

// Region 0 is system memory, and region 1 + T the VRAM of tile T.
static size_t answer_regions(const struct card* card, struct drm_xe_query_mem_regions* answer) {
  answer->num_mem_regions = 1 + card->layout->tile_count;
  for (u32 i = 0; i < answer->num_mem_regions; i++) {
    answer->mem_regions[i] = (struct drm_xe_mem_region){
        .mem_class = i ? DRM_XE_MEM_REGION_CLASS_VRAM : DRM_XE_MEM_REGION_CLASS_SYSMEM,
        .instance = i,
        .min_page_size = SZ_4K,
        .total_size = i ? card->layout->tile_vram_bytes : totalram_pages() * PAGE_SIZE,
        .used = i * SZ_256M,
    };
  }
  return struct_size(answer, mem_regions, answer->num_mem_regions);
}

static size_t answer_config(const struct card* card, struct drm_xe_query_config* answer) {
  answer->num_params = DRM_XE_QUERY_CONFIG_MAX_EXEC_QUEUE_PRIORITY + 1;
  answer->info[DRM_XE_QUERY_CONFIG_REV_AND_DEVICE_ID] =
      card->pci->revision << 16 | card->pci->device;
  answer->info[DRM_XE_QUERY_CONFIG_FLAGS] = DRM_XE_QUERY_CONFIG_FLAG_HAS_VRAM;
  answer->info[DRM_XE_QUERY_CONFIG_MIN_ALIGNMENT] = SZ_4K;
  answer->info[DRM_XE_QUERY_CONFIG_VA_BITS] = 48;
  return struct_size(answer, info, answer->num_params);
}

static size_t answer_gts(const struct card* card, struct drm_xe_query_gt_list* answer) {
  const struct xe_device* xe = container_of_const(card, struct xe_device, card);
  const u64 all_regions = GENMASK_ULL(card->layout->tile_count, 0);

  answer->num_gt = card->layout->gt_count;
  for (u32 i = 0; i < answer->num_gt; i++) {
    const struct gt* gt = &card->layout->gts[i];
    const u64 near_regions = BIT_ULL(1 + gt->tile);

    answer->gt_list[i] = (struct drm_xe_gt){
        .type = gt->media ? DRM_XE_QUERY_GT_TYPE_MEDIA : DRM_XE_QUERY_GT_TYPE_MAIN,
        .tile_id = gt->tile,
        .gt_id = i,
        .reference_clock = xe->gts[i].info.reference_clock,
        .near_mem_regions = near_regions,
        .far_mem_regions = all_regions & ~near_regions,
    };
  }
  return struct_size(answer, gt_list, answer->num_gt);
}

// The product does not ask for this, but Intel's driver does not start without it.
static size_t answer_topology(const struct card* card, void* answer) {
  // 20 subslices of 8 EUs, and 16 banks.
  static const u64 masks[] = {
      [DRM_XE_TOPO_DSS_GEOMETRY] = 0xfffff,
      [DRM_XE_TOPO_DSS_COMPUTE] = 0xfffff,
      [DRM_XE_TOPO_L3_BANK] = 0xffff,
      [DRM_XE_TOPO_SIMD16_EU_PER_DSS] = 0xff,
  };
  size_t size = 0;

  for (u32 gt = 0; gt < card->layout->gt_count; gt++) {
    for (u32 type = 0; type < ARRAY_SIZE(masks); type++) {
      struct drm_xe_query_topology_mask* entry = answer + size;

      if (!masks[type] || card->layout->gts[gt].media) continue;
      entry->gt_id = gt;
      entry->type = type;
      entry->num_bytes = sizeof(masks[type]);
      memcpy(entry->mask, &masks[type], entry->num_bytes);
      size += struct_size(entry, mask, entry->num_bytes);
    }
  }
  return size;
}

static ssize_t answer_query(const struct card* card, u32 query, void* buffer) {
  switch (query) {
    case DRM_XE_DEVICE_QUERY_ENGINES: return answer_engines(card, buffer);
    case DRM_XE_DEVICE_QUERY_MEM_REGIONS: return answer_regions(card, buffer);
    case DRM_XE_DEVICE_QUERY_CONFIG: return answer_config(card, buffer);
    case DRM_XE_DEVICE_QUERY_GT_LIST: return answer_gts(card, buffer);
    case DRM_XE_DEVICE_QUERY_GT_TOPOLOGY: return answer_topology(card, buffer);
    default: return -EINVAL;
  }
}

// A size of 0 asks for the size. Any other must be exact: xe refuses a larger buffer too.
static int query_ioctl(struct drm_device* drm, void* data, struct drm_file* file) {
  struct drm_xe_device_query* query = data;
  void* buffer __free(kfree) = kzalloc(ANSWER_CAPACITY, GFP_KERNEL);

  power_touch(drm->dev_private);
  if (!buffer) return -ENOMEM;
  if (query->extensions || query->reserved[0] || query->reserved[1]) return -EINVAL;

  const ssize_t size = answer_query(drm->dev_private, query->query, buffer);
  if (size < 0) return size;
  if (!query->size) {
    query->size = size;
    return 0;
  }
  if (query->size != size) return -EINVAL;
  return copy_to_user(u64_to_user_ptr(query->data), buffer, size) ? -EFAULT : 0;
}

static const struct drm_ioctl_desc ioctls[] = {
    DRM_IOCTL_DEF_DRV(XE_DEVICE_QUERY, query_ioctl, DRM_RENDER_ALLOW),
};

static const struct file_operations node_operations = {
    .owner = THIS_MODULE,
    DRM_GEM_FOPS,
    .write = xe_client_write,
    .show_fdinfo = drm_show_fdinfo,
};

static const struct drm_driver driver = {
    .driver_features = DRIVER_GEM | DRIVER_RENDER,
    .name = "xe",
    .desc = "Stand-in for xe",
    .major = 1,
    .minor = 1,
    .ioctls = ioctls,
    .num_ioctls = ARRAY_SIZE(ioctls),
    .fops = &node_operations,
    .open = xe_client_open,
    .postclose = xe_client_close,
    .show_fdinfo = xe_client_show_fdinfo,
};

struct xe_device* xe_device_create(struct pci_dev* pci) {
  struct xe_device* xe = devm_drm_dev_alloc(&pci->dev, &driver, struct xe_device, drm);

  if (!IS_ERR(xe)) xe->drm.dev_private = &xe->card;
  return xe;
}

static void unplug(void* drm) { drm_dev_unplug(drm); }

int xe_query_add(struct xe_device* xe) {
  const int error = drm_dev_register(&xe->drm, 0);

  xe->drm.managed.final_kfree = NULL;  // perf still uses the PMU after the last event's reference
  return error ?: devm_add_action_or_reset(xe->drm.dev, unplug, &xe->drm);
}
