# Measuring is the one job for which test code is optimised.
add_compile_options(-O2)

add_executable(bench_client client.cpp)
target_link_libraries(bench_client PRIVATE level_zero_loader)

# Only tools/bench builds the rest.
function(zes_bench_preload name)
  add_library(${name} MODULE EXCLUDE_FROM_ALL ${ARGN})
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_compile_options(${name} PRIVATE -U_FORTIFY_SOURCE)
endfunction()

zes_bench_preload(bench_stand_in stand_in/counters.c stand_in/files.c stand_in/queries.c)
target_link_libraries(bench_stand_in PRIVATE drm_headers)

add_executable(bench_tree EXCLUDE_FROM_ALL stand_in/tree.cpp ../unit/sysfs/fake_tree.cpp)
target_link_libraries(bench_tree PRIVATE zes_test_support)
target_compile_options(bench_tree PRIVATE -O0)

add_executable(bench_jobs EXCLUDE_FROM_ALL jobs.cpp)
target_link_libraries(bench_jobs PRIVATE level_zero_loader zes_public_headers)

add_executable(bench_long_recording EXCLUDE_FROM_ALL long_recording.cpp)
target_link_libraries(bench_long_recording PRIVATE zes_snapshot)

add_executable(bench_floor EXCLUDE_FROM_ALL floor.cpp)
add_executable(bench_top_floor EXCLUDE_FROM_ALL top_floor.cpp)
target_link_libraries(bench_top_floor PRIVATE zes_support)
add_executable(bench_sampler_floor EXCLUDE_FROM_ALL sampler_floor.cpp)
target_link_libraries(bench_sampler_floor PRIVATE zes_top_history)
add_executable(bench_exporter_floor EXCLUDE_FROM_ALL exporter_floor.cpp)
target_link_libraries(bench_exporter_floor PRIVATE zes_support rapidjson_headers)
add_library(bench_least_driver MODULE EXCLUDE_FROM_ALL least_driver.cpp)
target_link_libraries(bench_least_driver PRIVATE level_zero_headers)
zes_bench_preload(bench_heap heap.c)

add_executable(bench_top EXCLUDE_FROM_ALL top.cpp top_trees.cpp crowd.cpp watched.cpp
  ../unit/sysfs/fake_tree.cpp)
target_link_libraries(bench_top PRIVATE zes_test_support)
target_compile_options(bench_top PRIVATE -O0)
