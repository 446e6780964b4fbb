# A made-up machine for the real backend: its files, and a kernel behind them.
add_library(zes_fake_machine STATIC fake_kernel.cpp fake_tree.cpp fake_xe_firmware.cpp
  whole_machine.cpp)
target_link_libraries(zes_fake_machine
  PUBLIC zes_backend_sysfs zes_test_support PRIVATE drm_headers)

zes_test(sysfs_test
  SOURCES binding_test.cpp clients_test.cpp counters_test.cpp discovery_test.cpp files_test.cpp
    damage_test.cpp energy_test.cpp gpu_kind_test.cpp
    i915_test.cpp sensors_test.cpp short_read_test.cpp sleep_test.cpp
    owners_test.cpp xe_host_test.cpp xe_mirror_test.cpp xe_tick_rate_test.cpp
  LIBRARIES zes_core zes_fake_machine drm_headers)
# Counts calls of operator new, and leaves the sanitizers' own in place.
target_link_options(sysfs_test PRIVATE "LINKER:--wrap=_Znwm")
