// The ioctls of xe's render node, for a card with two GTs and nine engines. The nodes in the tree
// are plain files, so requests are told by their number alone.

#include <drm/xe_drm.h>
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-security.insecureAPI.*): glibc has no memcpy_s.

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { CLOCK_HZ = 19200000, PAGE_BYTES = 4096 };

// Each of these fills a zeroed page and returns the size of its answer.

static size_t answer_engines(struct drm_xe_query_engines* answer) {
  enum { RCS, BCS, VCS, VECS, CCS };
  // Class, instance and GT.
  static const struct drm_xe_engine_class_instance engines[] = {
      {RCS, 0, 0}, {BCS, 0, 0}, {CCS, 0, 0},  {CCS, 1, 0},  {CCS, 2, 0},
      {VCS, 0, 1}, {VCS, 1, 1}, {VECS, 0, 1}, {VECS, 1, 1},
  };
  answer->num_engines = COUNT(engines);
  for (size_t i = 0; i < COUNT(engines); ++i) answer->engines[i].instance = engines[i];
  return sizeof *answer + answer->num_engines * sizeof answer->engines[0];
}

static size_t answer_regions(struct drm_xe_query_mem_regions* answer) {
  answer->num_mem_regions = 2;
  for (uint16_t i = 0; i < 2; ++i) {
    answer->mem_regions[i] = (struct drm_xe_mem_region){
        .mem_class = i ? DRM_XE_MEM_REGION_CLASS_VRAM : DRM_XE_MEM_REGION_CLASS_SYSMEM,
        .instance = i,
        .min_page_size = PAGE_BYTES,
        .total_size = 24ULL << 30,
        .used = 1ULL << 30,
    };
  }
  return sizeof *answer + answer->num_mem_regions * sizeof answer->mem_regions[0];
}

static size_t answer_config(struct drm_xe_query_config* answer) {
  answer->num_params = DRM_XE_QUERY_CONFIG_MAX_EXEC_QUEUE_PRIORITY + 1;
  answer->info[DRM_XE_QUERY_CONFIG_REV_AND_DEVICE_ID] = 0xe211;
  answer->info[DRM_XE_QUERY_CONFIG_FLAGS] = DRM_XE_QUERY_CONFIG_FLAG_HAS_VRAM;
  answer->info[DRM_XE_QUERY_CONFIG_MIN_ALIGNMENT] = PAGE_BYTES;
  answer->info[DRM_XE_QUERY_CONFIG_VA_BITS] = 48;
  return sizeof *answer + answer->num_params * sizeof answer->info[0];
}

static size_t answer_gts(struct drm_xe_query_gt_list* answer) {
  answer->num_gt = 2;
  for (uint16_t i = 0; i < 2; ++i) {
    answer->gt_list[i] = (struct drm_xe_gt){
        .type = i ? DRM_XE_QUERY_GT_TYPE_MEDIA : DRM_XE_QUERY_GT_TYPE_MAIN,
        .gt_id = i,
        .reference_clock = CLOCK_HZ,
        .near_mem_regions = 1U << 1,
        .far_mem_regions = 1U << 0,
    };
  }
  return sizeof *answer + answer->num_gt * sizeof answer->gt_list[0];
}

// Only Intel's driver asks: it wants subslices and execution units.
static size_t answer_topology(char* answer) {
  static const uint16_t types[] = {DRM_XE_TOPO_DSS_GEOMETRY, DRM_XE_TOPO_DSS_COMPUTE,
                                   DRM_XE_TOPO_EU_PER_DSS};
  size_t size = 0;
  for (size_t i = 0; i < COUNT(types); ++i) {
    struct drm_xe_query_topology_mask* entry = (void*)(answer + size);
    entry->type = types[i];
    entry->num_bytes = 8;
    entry->mask[0] = UINT8_MAX;
    size += sizeof *entry + entry->num_bytes;
  }
  return size;
}

static int refuse(void) {
  errno = EINVAL;
  return -1;
}

// A size of 0 asks for the size.
static int query_device(struct drm_xe_device_query* query) {
  uint64_t page[PAGE_BYTES / sizeof(uint64_t)] = {0};
  void* answer = page;
  size_t size = 0;
  switch (query->query) {
    case DRM_XE_DEVICE_QUERY_ENGINES: size = answer_engines(answer); break;
    case DRM_XE_DEVICE_QUERY_MEM_REGIONS: size = answer_regions(answer); break;
    case DRM_XE_DEVICE_QUERY_CONFIG: size = answer_config(answer); break;
    case DRM_XE_DEVICE_QUERY_GT_LIST: size = answer_gts(answer); break;
    case DRM_XE_DEVICE_QUERY_GT_TOPOLOGY: size = answer_topology(answer); break;
    default: return refuse();
  }
  if (query->size != 0 && query->size != size) return refuse();
  if (query->size != 0) memcpy((void*)(uintptr_t)query->data, answer, size);
  query->size = (uint32_t)size;
  return 0;
}

static int name_driver(struct drm_version* version) {
  static const char name[] = "xe";
  if (version->name_len >= sizeof name) memcpy(version->name, name, sizeof name);
  version->name_len = strlen(name);
  return 0;
}

// NOLINTEND(clang-analyzer-security.insecureAPI.*)

int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);

  if (request == DRM_IOCTL_XE_DEVICE_QUERY) return query_device(argument);
  if (request == DRM_IOCTL_VERSION) return name_driver(argument);
  if (_IOC_TYPE(request) == DRM_IOCTL_BASE) return refuse();
  return (int)syscall(SYS_ioctl, fd, request, argument);
}
