add_library(zes_public_headers INTERFACE)
target_include_directories(zes_public_headers INTERFACE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(zes_public_headers INTERFACE level_zero_headers)

# A sweep runs on cold caches, where every page that it touches counts.
add_compile_options(-fno-plt)

add_subdirectory(support)
add_subdirectory(backend/mock)
add_subdirectory(backend/stream)
add_subdirectory(backend/stream/relay)
add_subdirectory(backend/sysfs)

# Everything between the backends and the C boundary.
add_library(zes_core STATIC
  device/device.cpp
  device/driver.cpp
  device/energy_tally.cpp
  device/identity.cpp
  device/pci_names.cpp
  device/processes.cpp
  device/sensor_sets.cpp
  engine/binding.cpp
  engine/engine.cpp
  engine/ledger.cpp
  engine/meter.cpp
  engine/stuck_watch.cpp
  vf/entitlements.cpp
  vf/function.cpp)
target_link_libraries(zes_core PUBLIC zes_log level_zero_headers Threads::Threads)
if(ZES_SHIM_LIBPCI)
  target_compile_definitions(zes_core PUBLIC ZES_SHIM_LIBPCI)
  target_link_libraries(zes_core PRIVATE PkgConfig::libpci)
endif()

add_library(zes_shim SHARED
  backend/choice.cpp
  icd/abi.cpp
  icd/chain.cpp
  icd/core_calls.cpp
  icd/device_calls.cpp
  icd/driver_calls.cpp
  icd/engine_calls.cpp
  icd/entry.cpp
  icd/exports.cpp
  icd/explain.cpp
  icd/instance.cpp
  icd/overlay/init_calls.cpp
  icd/overlay/list_calls.cpp
  icd/overlay/overlay.cpp
  icd/overlay/routed_calls.cpp
  icd/sensor_calls.cpp
  icd/shim_calls.cpp
  icd/stubs.cpp
  icd/vf_calls.cpp)
target_compile_definitions(zes_shim PRIVATE ZES_SHIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(zes_shim
  PRIVATE zes_core zes_public_headers zes_backend_mock zes_backend_relay)
# nodelete: newer loaders unload their drivers, but handles stay valid for the life of the process.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/icd/exports.map")
target_link_options(zes_shim PRIVATE
  "LINKER:--version-script=${exports}" LINKER:-z,nodelete LINKER:--as-needed)
set_target_properties(zes_shim PROPERTIES SOVERSION 1 LINK_DEPENDS "${exports}")
