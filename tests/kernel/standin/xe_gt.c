// SPDX-License-Identifier: MIT OR GPL-2.0-only

// The GTs under xe's own code: their engines, clock registers and memory.

#include <linux/sizes.h>

#include "regs/xe_gt_regs.h"
#include "xe.h"
#include "xe_gt_clock.h"

#define MAX_SHIFT 3

struct xe_hw_engine* xe_hw_engine_lookup(struct xe_device* xe,
                                         struct drm_xe_engine_class_instance wanted) {
  const int engine = layout_find_engine(
      xe->card.layout, (struct engine){wanted.gt_id, wanted.engine_class, wanted.engine_instance});

  return engine < 0 ? NULL : &xe->engines[engine];
}

// A clock is a crystal's, halved `timestamp_shift` times. 19.2 MHz is made of 38.4.
static struct xe_mmio registers_for(u32 clock_hz) {
  const bool of_38_4 = 38400000 % clock_hz == 0;
  const u32 shift = ilog2((of_38_4 ? 38400000 : 25000000) / clock_hz);
  const u32 crystal =
      of_38_4 ? RPM_CONFIG0_CRYSTAL_CLOCK_FREQ_38_4_MHZ : RPM_CONFIG0_CRYSTAL_CLOCK_FREQ_25_MHZ;

  return (struct xe_mmio){
      .rpm_config = FIELD_PREP(RPM_CONFIG0_CRYSTAL_CLOCK_FREQ_MASK, crystal) |
                    FIELD_PREP(RPM_CONFIG0_CTC_SHIFT_PARAMETER_MASK, MAX_SHIFT - shift),
      .timestamp_shift = shift,
  };
}

u64 xe_register_read(struct xe_mmio* mmio, u32 address) {
  const struct xe_gt* gt = container_of(mmio, struct xe_gt, mmio);

  if (address == RPM_CONFIG0.addr) return mmio->rpm_config;
  WARN_ON(address != MISC_STATUS_0.addr);
  return guc_ticks(&gt->uc.guc.ct, ktime_get()) << mmio->timestamp_shift;
}

static void managed_free(struct drm_device* drm, void* memory) { kvfree(memory); }

void* xe_managed_alloc(struct drm_device* drm, size_t size) {
  void* memory = kvzalloc(size, GFP_KERNEL);

  return memory && !drmm_add_action_or_reset(drm, managed_free, memory) ? memory : NULL;
}

// Objects are stacked in GuC's memory, so making one never sleeps.
struct xe_bo* xe_bo_create(struct xe_gt* gt, size_t size) {
  struct xe_bo* bo = gt->uc.guc.ct.memory + gt->memory_used;

  if (WARN_ON(gt->memory_used + sizeof(*bo) + size > gt->memory_size)) return ERR_PTR(-ENOMEM);
  gt->memory_used += sizeof(*bo) + size;
  bo->gt = gt;
  iosys_map_set_vaddr(&bo->vmap, memset(bo + 1, 0, size));
  return bo;
}

// Frees the later ones too: xe drops the newest pair together.
void xe_bo_unpin_map_no_vm(struct xe_bo* bo) {
  struct xe_gt* gt = bo->gt;

  gt->memory_used = min_t(size_t, gt->memory_used, (void*)bo - gt->uc.guc.ct.memory);
}

static int add_gt(struct xe_device* xe, u32 id) {
  struct xe_gt* gt = &xe->gts[id];
  const u32 buffers = 2 + xe_sriov_pf_get_totalvfs(xe);  // the device's, the PF's and the VFs'

  gt->xe = xe;
  gt->mmio = registers_for(xe->card.layout->gts[id].clock_hz);
  gt->memory_size = buffers * sizeof(struct guc_engine_activity_data) + SZ_16K;
  gt->uc.guc.fw.versions.found[0] = (struct xe_uc_fw_version){1, 14, 1};
  gt->uc.guc.ct = (struct guc){&xe->card, &xe->unknowns, id,
                               .memory = xe_managed_alloc(&xe->drm, gt->memory_size)};
  return gt->uc.guc.ct.memory ? xe_gt_clock_init(gt) : -ENOMEM;
}

int xe_gts_add(struct xe_device* xe) {
  const struct layout* layout = xe->card.layout;
  int error = 0;

  guc_unknowns_init(&xe->unknowns, xe->card.controls);
  for (u32 i = 0; i < layout->engine_count; i++) {
    xe->engines[i] = (struct xe_hw_engine){&xe->gts[layout->engines[i].gt], &layout->engines[i]};
  }
  xe->info.gt_count = layout->gt_count;
  for (u32 id = 0; id < layout->gt_count && !error; id++) error = add_gt(xe, id);
  return error;
}
