find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Test code spends its time in the compiler, not in running.
add_compile_options(-O0)

# zes_test(NAME SOURCES ... [LIBRARIES ...]): a GoogleTest program. ctest runs each of its tests in
# a process of its own, with NAME as the label.
function(zes_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE zes_test_support GTest::gmock_main ${arg_LIBRARIES})
  # UBSan's pointer checks in the expansions of GoogleTest's macros take a third of the time to
  # compile. The product keeps them.
  target_compile_options(${name} PRIVATE -fno-sanitize=null,vptr,alignment,pointer-overflow)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES LABELS ${name} TIMEOUT 300)
endfunction()

# The real loader, as tools/test fetches it. CMake gives a program that links it an rpath, which
# LD_LIBRARY_PATH overrides.
add_library(level_zero_loader SHARED IMPORTED)
set_target_properties(level_zero_loader PROPERTIES
  IMPORTED_LOCATION "${ZES_SHIM_DEPS}/loader-1.29/lib/libze_loader.so.1"
  IMPORTED_SONAME libze_loader.so.1)
target_link_libraries(level_zero_loader INTERFACE level_zero_headers)

include(loader/debian_loader.cmake)

add_subdirectory(support)
add_subdirectory(unit/core)
add_subdirectory(unit/mock)
add_subdirectory(unit/sysfs)
add_subdirectory(loader)
add_subdirectory(overlay)
add_subdirectory(stream)
add_subdirectory(cli)
add_subdirectory(guest)
add_subdirectory(relay)
add_subdirectory(record)
if(ZES_SHIM_RIG)
  add_subdirectory(kernel)
endif()
if(CMAKE_BUILD_TYPE STREQUAL Release)
  add_subdirectory(fleet)
  add_subdirectory(install)
endif()
add_subdirectory(fuzz)
add_subdirectory(bench)
