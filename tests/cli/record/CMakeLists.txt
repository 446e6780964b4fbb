zes_test(record_test SOURCES story.cpp
  LIBRARIES zes_top_output zes_top_source nlohmann_json::nlohmann_json)
add_dependencies(record_test zes-top)
target_compile_definitions(record_test PRIVATE ZES_TOP="$<TARGET_FILE:zes-top>")
