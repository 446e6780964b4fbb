add_executable(counting_client counting_client.cpp ../bench/heap.c)
target_include_directories(counting_client PRIVATE ..)
target_link_libraries(counting_client PRIVATE bare_loader)

add_executable(sysman_poller poller/main.cpp poller/session.cpp poller/watch.cpp)
target_link_libraries(sysman_poller PRIVATE bare_loader
  nlohmann_json::nlohmann_json Threads::Threads zes_public_headers zes_test_support)

# Not a zes_test(): the whole program runs in one boot of the guest.
zes_test_program(kernel_tests
  SOURCES installation.cpp main.cpp perf_event.cpp polling_client.cpp stand_in.cpp
  LIBRARIES zes_backend_sysfs zes_core zes_public_headers nlohmann_json::nlohmann_json)
target_compile_definitions(kernel_tests PRIVATE
  ZES_COUNTING_CLIENT="$<TARGET_FILE:counting_client>"
  ZES_ENGINE_ACTIVITY="$<TARGET_FILE:engine_activity>"
  ZES_LIBRARY="$<TARGET_SONAME_FILE:zes_shim>"
  ZES_LOADER="$<TARGET_FILE:bare_loader>"
  ZES_SYSMAN_POLLER="$<TARGET_FILE:sysman_poller>"
  ZES_TOP="$<TARGET_FILE:zes-top>")
add_dependencies(kernel_tests counting_client engine_activity sysman_poller zes_shim zes-top)

add_executable(sensor_client sensor_client.cpp)
target_link_libraries(sensor_client PRIVATE bare_loader zes_public_headers)
target_compile_definitions(kernel_tests PRIVATE ZES_SENSOR_CLIENT="$<TARGET_FILE:sensor_client>")
add_dependencies(kernel_tests sensor_client)

set(run "${CMAKE_CURRENT_SOURCE_DIR}/run" --build "${PROJECT_BINARY_DIR}/rig")
add_test(NAME kernel
  COMMAND ${run} --deps "${ZES_SHIM_DEPS}" --timeout 600 $<TARGET_FILE:kernel_tests>)
set_tests_properties(kernel PROPERTIES LABELS kernel SKIP_RETURN_CODE 77 TIMEOUT 700 COST 100)

# A boot of its own, since the guest must keep time with the publisher.
add_test(NAME kernel_relay
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/relay" $<TARGET_FILE:zes-top> $<TARGET_FILE:engine_activity>
    --build "${PROJECT_BINARY_DIR}/rig" --deps "${ZES_SHIM_DEPS}")
set_tests_properties(kernel_relay PROPERTIES LABELS kernel SKIP_RETURN_CODE 77 TIMEOUT 400 COST 30)

# A rig that cannot run must never look like one that passed.
function(expect_status_without_kernel name ci status)
  add_test(NAME ${name}
    COMMAND sh -c "CI=${ci} \"$@\"; echo status $?" sh ${run} --deps /nonexistent true)
  set_tests_properties(${name} PROPERTIES
    LABELS rig_runner PASS_REGULAR_EXPRESSION "CANNOT RUN.*status ${status}\n")
endfunction()
expect_status_without_kernel(RigRunner.SkipsWithoutAKernel "" 77)
expect_status_without_kernel(RigRunner.FailsWithoutAKernelInCi true 1)
