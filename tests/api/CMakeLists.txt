# The programs that the tests run: the manual's examples, and a client for tests of a fresh process.
add_executable(engine_activity "${PROJECT_SOURCE_DIR}/docs/examples/engine_activity.c")
target_link_libraries(engine_activity PRIVATE level_zero_loader)
add_executable(barrier_deadlock "${PROJECT_SOURCE_DIR}/docs/examples/barrier_deadlock.c")
target_link_libraries(barrier_deadlock PRIVATE level_zero_loader zes_public_headers)

# The README's C program, cut from the README itself. It is written to be short, so lint skips it.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md")
file(READ "${PROJECT_SOURCE_DIR}/README.md" readme)
string(REGEX MATCH "```c\n([^`]*)```" _ "${readme}")
file(CONFIGURE OUTPUT readme_example.c CONTENT "@CMAKE_MATCH_1@" @ONLY)
add_executable(readme_example "${CMAKE_CURRENT_BINARY_DIR}/readme_example.c")
target_link_libraries(readme_example PRIVATE level_zero_loader)
set_target_properties(readme_example PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_executable(step_client step_client.cpp)
target_include_directories(step_client PRIVATE ..)
target_link_libraries(step_client PRIVATE zes_sysman_rig)

# What these tests share. They reach the driver only as a loaded library.
add_library(zes_sysman_rig INTERFACE)
target_link_libraries(zes_sysman_rig INTERFACE zes_public_headers level_zero_loader)
target_compile_definitions(zes_sysman_rig INTERFACE
  ZES_TEST_DRIVER="$<TARGET_FILE:zes_shim>"
  ZES_TEST_VERSION="${PROJECT_VERSION}"
  ZES_TEST_SCENARIO="${CMAKE_CURRENT_SOURCE_DIR}/scenario.toml")
add_dependencies(zes_sysman_rig zes_shim)

add_library(zes_loader_rig STATIC rig.cpp)
target_link_libraries(zes_loader_rig PUBLIC zes_sysman_rig zes_test_support GTest::gmock)

# Through the loader: the whole program runs once for each loader and mode.
zes_test_program(loader_tests FOLDER loader LIBRARIES zes_loader_rig)

# Runs the program ${suite}_tests under one loader.
function(zes_loader_test suite version mode)
  set(name ${suite}-${version}.${mode})
  set(labels ${suite}_tests)
  set(environment ZES_TEST_LOADER=${version} ZES_TEST_MODE=${mode} ${ARGN}
    "LSAN_OPTIONS=print_suppressions=0:suppressions='${CMAKE_CURRENT_FUNCTION_LIST_DIR}/leaks.txt'")
  if(version IN_LIST conda_loaders)
    list(APPEND labels conda)
    list(APPEND environment "LD_LIBRARY_PATH=${ZES_SHIM_DEPS}/loader-${version}/lib")
  endif()
  add_test(NAME ${name} COMMAND ${suite}_tests)
  set_tests_properties(${name} PROPERTIES LABELS "${labels}" TIMEOUT 300
    ENVIRONMENT "${environment}")
endfunction()

foreach(version ${debian_loader} ${conda_loaders})
  zes_loader_test(loader ${version} alone)
  zes_loader_test(loader ${version} intercept ZE_ENABLE_LOADER_INTERCEPT=1)
  # The validation layer of older ones rejects well-formed pNext chains.
  if(version VERSION_GREATER_EQUAL 1.24.3)
    zes_loader_test(loader ${version} validation
      ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1)
  endif()
endforeach()

# tables.inc holds TABLE(getter, type) for each table in Level Zero's own headers.
set(tables "")
foreach(api ze zes zet)
  file(READ "${level_zero_headers_INCLUDE_DIR}/level_zero/${api}_ddi.h" header)
  string(REPLACE ";" "" header "${header}")
  string(REGEX REPLACE "//[^\n]*" "" header "${header}")
  string(REGEX MATCHALL "${api}Get[A-Za-z]+ProcAddrTable\\([^)]*" getters "${header}")
  list(TRANSFORM getters REPLACE "^([A-Za-z]+).* ([a-z_]+_dditable_t).*" "TABLE(\\1, \\2)\n")
  string(JOIN "" tables "${tables}" ${getters})
endforeach()
file(CONFIGURE OUTPUT tables.inc CONTENT "${tables}")

zes_test(library_tests FOLDER library FILTER -NewestLoader.*
  LIBRARIES zes_backend_relay zes_loader_rig rapidcheck)
target_include_directories(library_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(library_tests PRIVATE
  ZES_TEST_EXAMPLE="$<TARGET_FILE:engine_activity>" ZES_TEST_NM="${CMAKE_NM}"
  ZES_TEST_README_EXAMPLE="$<TARGET_FILE:readme_example>" ZES_TEST_TOP="$<TARGET_FILE:zes-top>"
  ZES_TEST_DEBIAN_LIBRARIES="${debian_libraries}"
  ZES_TEST_DEADLOCK="$<TARGET_FILE:barrier_deadlock>"
  ZES_TEST_DEADLOCK_SCENARIO="${PROJECT_SOURCE_DIR}/docs/examples/barrier_deadlock.toml"
  ZES_TEST_NEWEST_LOADER="${newest_loader}")
add_dependencies(library_tests barrier_deadlock engine_activity readme_example zes-top)
if(conda_loaders)
  add_test(NAME NewestLoader COMMAND library_tests --gtest_filter=NewestLoader.*)
  set_tests_properties(NewestLoader PROPERTIES LABELS "library_tests;conda")
endif()

foreach(target loader_tests library_tests)
  target_compile_definitions(${target} PRIVATE ZES_TEST_CLIENT="$<TARGET_FILE:step_client>")
  add_dependencies(${target} step_client)
endforeach()

zes_test(thread_tests FOLDER threads LIBRARIES zes_loader_rig)
zes_test(month_test FOLDER month LIBRARIES zes_loader_rig)

add_subdirectory(overlay)
