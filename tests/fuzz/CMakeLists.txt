# zes_fuzzer(NAME [SEEDS FOLDER...] LIBRARIES ...) builds NAME.cpp. Only the fuzz preset builds and
# runs them; the others merely list them, for clang-tidy.
add_custom_target(fuzzers)

if(ZES_SHIM_FUZZ)
  # RapidJSON 1.1 adds to the null pointer of an empty stack before it allocates one.
  target_compile_options(zes_snapshot PRIVATE -fno-sanitize=pointer-overflow)
endif()

function(zes_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "RUNS" "SEEDS;LIBRARIES")
  add_executable(${name}_fuzzer EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(${name}_fuzzer PRIVATE ${arg_LIBRARIES})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name}_fuzzer)
  if(NOT ZES_SHIM_FUZZ)
    return()
  endif()

  # What a run finds goes into its first folder, so that the seeds stay as they are.
  set(found "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  file(MAKE_DIRECTORY "${found}")
  add_test(NAME fuzz.${name}
    COMMAND ${name}_fuzzer -seed=1 -runs=${arg_RUNS} -max_len=4096 -timeout=60 "${found}" ${arg_SEEDS})
  set_tests_properties(fuzz.${name} PROPERTIES LABELS fuzz TIMEOUT 300)
endfunction()

set(seeds "${CMAKE_CURRENT_SOURCE_DIR}/seeds")
zes_fuzzer(fdinfo RUNS 40000 SEEDS "${seeds}/fdinfo" LIBRARIES zes_backend_sysfs)
zes_fuzzer(kernel_files RUNS 700 SEEDS "${seeds}/kernel_files" LIBRARIES zes_fake_machine)
zes_fuzzer(owner_map RUNS 10000 SEEDS "${PROJECT_SOURCE_DIR}/tests/cli/data" LIBRARIES zes_top_source)
zes_fuzzer(owners RUNS 40000 SEEDS "${seeds}/owners" LIBRARIES zes_backend_sysfs)
zes_fuzzer(packets RUNS 2500 LIBRARIES zes_backend_mock)
zes_fuzzer(queries RUNS 20000 LIBRARIES zes_fake_machine drm_headers)
zes_fuzzer(scenario RUNS 10000 SEEDS "${PROJECT_SOURCE_DIR}/src/backend/mock/presets"
  LIBRARIES zes_backend_mock zes_toml)
zes_fuzzer(snapshot RUNS 4000 SEEDS "${PROJECT_SOURCE_DIR}/tests/unit/stream/data"
  LIBRARIES zes_backend_stream zes_core)
zes_fuzzer(text RUNS 50000 SEEDS "${seeds}/text" LIBRARIES zes_backend_sysfs)
