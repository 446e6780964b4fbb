add_library(zes_backend_sysfs STATIC
  dir.cpp
  discovery.cpp
  drm_clients.cpp
  fdinfo.cpp
  pci_function.cpp
  perf_counters.cpp
  pmu.cpp
  proc_dir.cpp
  proc_scan.cpp
  syscalls.cpp
  sysfs_backend.cpp
  sysfs_card.cpp
  xe.cpp
  xe_query.cpp)
target_link_libraries(zes_backend_sysfs PUBLIC zes_support PRIVATE zes_log drm_headers)
