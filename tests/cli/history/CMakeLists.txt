zes_test(history_test LIBRARIES zes_top_history nlohmann_json::nlohmann_json)
add_dependencies(history_test zes-top)
target_compile_definitions(history_test PRIVATE ZES_TOP="$<TARGET_FILE:zes-top>")
