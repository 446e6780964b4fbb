zes_test(relay_test
  LIBRARIES zes_top_output zes_top_publish zes_top_source nlohmann_json::nlohmann_json)
add_dependencies(relay_test zes-top)
target_compile_definitions(relay_test PRIVATE ZES_TOP="$<TARGET_FILE:zes-top>")
