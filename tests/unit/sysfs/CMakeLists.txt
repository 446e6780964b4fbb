# A made-up machine for the real backend: its files, and a kernel behind them.
add_library(zes_fake_machine STATIC fake_kernel.cpp fake_tree.cpp fake_xe_firmware.cpp
  whole_machine.cpp)
target_link_libraries(zes_fake_machine
  PUBLIC zes_backend_sysfs zes_test_support PRIVATE drm_headers)

zes_test(sysfs_test LIBRARIES zes_core zes_fake_machine drm_headers)
# Counts calls of operator new, and leaves the sanitizers' own in place.
target_link_options(sysfs_test PRIVATE "LINKER:--wrap=_Znwm")
