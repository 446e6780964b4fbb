zes_test(stream_tests LIBRARIES zes_backend_stream zes_core)
target_compile_definitions(stream_tests PRIVATE
  ZES_TEST_SAMPLE="${CMAKE_CURRENT_SOURCE_DIR}/data/v1.jsonl"
  ZES_TEST_DRIVER="$<TARGET_FILE:zes_shim>" ZES_TEST_EXAMPLE="$<TARGET_FILE:engine_activity>")
add_dependencies(stream_tests engine_activity zes_shim)
