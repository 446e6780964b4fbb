find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Test code spends its time in the compiler, not in running.
add_compile_options(-O0 -U_FORTIFY_SOURCE -fno-stack-protector)

# zes_test_program(NAME [FOLDER ...] [SOURCES ...] [LIBRARIES ...]): a GoogleTest program, made of
# the SOURCES and of every *_test.cpp in FOLDER, which is the current one by default.
function(zes_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" FOLDER "SOURCES;LIBRARIES")
  cmake_path(APPEND arg_FOLDER *_test.cpp OUTPUT_VARIABLE pattern)
  file(GLOB tests CONFIGURE_DEPENDS "${pattern}")
  add_executable(${name} ${tests} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE zes_test_main ${arg_LIBRARIES})
  target_precompile_headers(${name} REUSE_FROM zes_test_main)
  # As zes_test_main, or its precompiled header would not fit.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
endfunction()

# zes_test(NAME ... [FILTER ...]): the same, and ctest runs each of its tests, or each that passes
# the GoogleTest FILTER, in a process of its own, with NAME as the label.
function(zes_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" FILTER "")
  zes_test_program(${name} ${arg_UNPARSED_ARGUMENTS})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    TEST_FILTER ${arg_FILTER} PROPERTIES LABELS ${name} TIMEOUT 300)
endfunction()

include(support/loaders.cmake)

add_subdirectory(support)
add_subdirectory(unit/core)
add_subdirectory(unit/mock)
add_subdirectory(unit/sysfs)
add_subdirectory(unit/stream)
add_subdirectory(api)
add_subdirectory(cli)
if(ZES_SHIM_RIG)
  add_subdirectory(kernel)
endif()
if(CMAKE_BUILD_TYPE STREQUAL Release)
  add_subdirectory(system/cost)
  add_subdirectory(system/debian13)
  add_subdirectory(system/fleet)
  add_subdirectory(system/install)
endif()
add_subdirectory(fuzz)
add_subdirectory(bench)
