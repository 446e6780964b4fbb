add_library(zes_backend_sysfs STATIC
  card_sensors.cpp
  dir.cpp
  discovery.cpp
  drm_clients.cpp
  fdinfo.cpp
  gt_clocks.cpp
  hwmon.cpp
  i915_regions.cpp
  memory_regions.cpp
  pci_function.cpp
  perf_counters.cpp
  pmu.cpp
  proc_dir.cpp
  proc_scan.cpp
  render_node.cpp
  syscalls.cpp
  sysfs_backend.cpp
  sysfs_card.cpp
  xe.cpp
  xe_query.cpp)
target_link_libraries(zes_backend_sysfs PUBLIC zes_support PRIVATE zes_log drm_headers)
