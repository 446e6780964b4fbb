add_executable(sleepers sleepers.c)
target_compile_definitions(sleepers PRIVATE _GNU_SOURCE)
add_dependencies(sleepers bench_stand_in bench_tree)

foreach(processes 20 20000)
  set(name Cost.ASteadySecondAmong${processes}ProcessesTakesAtMost60SystemCalls)
  add_test(NAME ${name}
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/steady_second" "${PROJECT_BINARY_DIR}" ${processes} 60)
  set_tests_properties(${name} PROPERTIES LABELS cost TIMEOUT 300 SKIP_RETURN_CODE 77)
endforeach()
