set(tables_dir "${PROJECT_BINARY_DIR}/tests/api")  # for tables.inc

add_library(fake_vendor MODULE fake_vendor.cpp)
target_include_directories(fake_vendor PRIVATE ../.. "${tables_dir}")
# It links the loader, whose getters must not be taken for those that it lacks.
target_link_libraries(fake_vendor PRIVATE bare_loader)
target_link_options(fake_vendor PRIVATE LINKER:--no-as-needed)

zes_test_program(overlay_tests LIBRARIES zes_loader_rig)
target_include_directories(overlay_tests PRIVATE "${tables_dir}")
target_compile_definitions(overlay_tests PRIVATE
  ZES_TEST_CLIENT="$<TARGET_FILE:step_client>"
  ZES_TEST_TOP="$<TARGET_FILE:zes-top>"
  ZES_TEST_TOP_ON_LOADER="$<TARGET_FILE:zes-top-on-loader>"
  ZES_TEST_VENDOR="$<TARGET_FILE:fake_vendor>")
add_dependencies(overlay_tests fake_vendor step_client zes-top-on-loader)

foreach(version ${debian_loader} ${conda_loaders})
  zes_loader_test(overlay ${version} alone)
  zes_loader_test(overlay ${version} intercept ZE_ENABLE_LOADER_INTERCEPT=1)
endforeach()

if(ZES_SHIM_RIG)
  add_executable(overlay_client client.cpp)
  target_include_directories(overlay_client PRIVATE ../..)
  target_link_libraries(overlay_client PRIVATE level_zero_loader)

  add_test(NAME overlay.intel
    COMMAND "${PROJECT_SOURCE_DIR}/tests/kernel/run" --build "${PROJECT_BINARY_DIR}/rig"
      --deps "${ZES_SHIM_DEPS}" "${CMAKE_CURRENT_SOURCE_DIR}/with_intel"
      "${ZES_SHIM_DEPS}/intel/usr/lib/x86_64-linux-gnu" $<TARGET_FILE:overlay_client>
      $<TARGET_SONAME_FILE:zes_shim> $<TARGET_FILE:zes-top>)
  set_tests_properties(overlay.intel PROPERTIES LABELS overlay_intel SKIP_RETURN_CODE 77 TIMEOUT 400)
endif()
