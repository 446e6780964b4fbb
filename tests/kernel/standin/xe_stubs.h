/* SPDX-License-Identifier: MIT OR GPL-2.0-only */

// The rest of xe, as far as its three counter files use it. Kbuild forces this into them, and
// tests/kernel/run empties the headers that it replaces.
#pragma once

#include <drm/drm_device.h>
#include <drm/drm_managed.h>
#include <drm/drm_print.h>
#include <linux/bitfield.h>
#include <linux/iosys-map.h>
#include <uapi/drm/xe_drm.h>

#include "guc.h"
#include "xe_guc_engine_activity_types.h"
#include "xe_pmu_types.h"

// What the guest's kernel is too old to have, or does not survive.
#ifndef kzalloc_obj
#define kzalloc_obj(object) kzalloc(sizeof(object), GFP_KERNEL)
#endif
#define REG_GENMASK GENMASK
#define REG_FIELD_GET FIELD_GET
#define perf_pmu_unregister card_unregister_pmu

// With 63 VFs xe asks for 3 MB in one piece, which a small guest may not have.
#define drmm_kcalloc(drm, count, size, flags) xe_managed_alloc(drm, array_size(count, size))
void* xe_managed_alloc(struct drm_device* drm, size_t size);

struct xe_uc_fw_version {
  u16 major, minor, patch;
};

struct xe_guc {
  struct {
    struct {
      struct xe_uc_fw_version found[1];
    } versions;
  } fw;
  struct xe_guc_engine_activity engine_activity;
  struct guc ct;  // the channel to GuC is GuC itself
};

struct xe_mmio {
  u32 rpm_config;
  u32 timestamp_shift;
};

struct xe_gt {
  struct xe_device* xe;
  struct {
    u32 reference_clock;
    u32 timestamp_base;
  } info;
  struct {
    struct xe_guc guc;
  } uc;
  struct xe_mmio mmio;
  size_t memory_size;  // of GuC's memory, which holds the buffer objects
  size_t memory_used;
};

struct xe_hw_engine {
  struct xe_gt* gt;
  const struct engine* place;
};

struct xe_bo {
  struct iosys_map vmap;
  struct xe_gt* gt;
};

struct xe_device {
  struct drm_device drm;
  struct card card;
  struct {
    u32 gt_count;
    bool skip_guc_pc;
  } info;
  struct xe_gt gts[MAX_GTS];
  struct xe_hw_engine engines[MAX_ENGINES];  // in the layout's order
  struct guc_unknowns unknowns;
  struct xe_pmu pmu;
  struct perf_event* event_in_read;
};

// The device. It is always a PF, and its GTs never sleep or change speed.
#define IS_SRIOV_PF(xe) ((void)(xe), true)
#define IS_SRIOV_VF(xe) false
#define xe_sriov_pf_get_totalvfs(xe) pci_sriov_get_totalvfs((xe)->card.pci)
#define xe_pm_runtime_get(xe) power_get(&(xe)->card)
#define xe_pm_runtime_put(xe) power_put(&(xe)->card)
#define xe_device_assert_mem_access(xe) ((void)(xe))
#define xe_force_wake_get(...) 1
#define xe_force_wake_put(...) ((void)gt)
#define xe_gt_idle_residency_msec(...) 0
#define xe_guc_pc_get_act_freq(...) 2400
#define xe_guc_pc_get_cur_freq_fw(...) 2400

// GTs and engines. A layout lists no reserved engine.
#define XE_MAX_GT_PER_TILE 2
#define xe_device_get_gt(xe, id) ((id) < (xe)->info.gt_count ? &(xe)->gts[id] : NULL)
#define for_each_gt(gt, xe, id) for ((id) = 0; ((gt) = xe_device_get_gt(xe, id)); (id)++)
#define gt_to_xe(gt) ((gt)->xe)
#define xe_hw_engine_is_reserved(hwe) false
#define xe_hwe_to_guc_class(hwe) ((hwe)->place->class)
#define xe_hwe_guc_logical_instance(hwe) ((hwe)->place->instance)
struct xe_hw_engine* xe_hw_engine_lookup(struct xe_device* xe,
                                         struct drm_xe_engine_class_instance wanted);

// Registers.
#define xe_mmio_read32(mmio, reg) xe_register_read(mmio, (reg).addr)
#define xe_mmio_read64_2x32 xe_mmio_read32
u64 xe_register_read(struct xe_mmio* mmio, u32 address);

// GuC.
#define XE_UC_FW_VER_COMPATIBILITY 0
#define MAKE_GUC_VER_STRUCT(v) ((v).major * 1000000 + (v).minor * 1000 + (v).patch)
#define GUC_SUBMIT_VER(guc) MAKE_GUC_VER_STRUCT((guc)->fw.versions.found[0])
#define guc_to_gt(pointer) container_of(pointer, struct xe_gt, uc.guc)
#define guc_to_xe(guc) (guc_to_gt(guc)->xe)
#define xe_guc_ct_send_block(ct, action, length) guc_act(ct, action)

// Buffer objects. A GT serves as its own tile.
#define xe_tile xe_gt
#define gt_to_tile(gt) (gt)
#define xe_bo_create_pin_map_novm(xe, tile, size, ...) xe_bo_create(tile, size)
#define xe_bo_ggtt_addr(bo) ((bo)->vmap.vaddr - (bo)->gt->uc.guc.ct.memory)
struct xe_bo* xe_bo_create(struct xe_gt* gt, size_t size);
void xe_bo_unpin_map_no_vm(struct xe_bo* bo);

// Messages. A warning stops the guest.
#define xe_gt_info(gt, ...) drm_info(&(gt)->xe->drm, __VA_ARGS__)
#define xe_gt_warn(gt, ...) drm_WARN(&(gt)->xe->drm, true, __VA_ARGS__)
#define xe_gt_err xe_gt_warn
#define xe_gt_assert(gt, condition) WARN_ON(!(condition))
#define trace_xe_guc_engine_activity(...)
