zes_test(cli_test
  LIBRARIES zes_top_commands zes_fake_machine
    nlohmann_json::nlohmann_json)
find_program(JSON_VALIDATOR jsonschema HINTS /usr/bin REQUIRED)
add_dependencies(cli_test zes-top-on-loader old_loader)
target_compile_definitions(cli_test PRIVATE
  ZES_TOP="$<TARGET_FILE:zes-top>"
  CLI_DATA_DIR="${CMAKE_CURRENT_SOURCE_DIR}/data"
  SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  JSON_SCHEMA="${PROJECT_SOURCE_DIR}/docs/zes-top.schema.json"
  JSON_VALIDATOR="${JSON_VALIDATOR}"
  SHIM_LIBRARY="$<TARGET_SONAME_FILE:zes_shim>"
  ZES_TOP_ON_LOADER="$<TARGET_FILE:zes-top-on-loader>"
  OLD_LOADER="$<TARGET_FILE:old_loader>")

add_library(old_loader MODULE old_loader.cpp)
target_link_libraries(old_loader PRIVATE level_zero_headers)
set_target_properties(old_loader PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

zes_test(screen_test FOLDER screen LIBRARIES zes_top_screen)
add_dependencies(screen_test zes-top)
target_compile_definitions(screen_test PRIVATE ZES_TOP="$<TARGET_FILE:zes-top>")

add_subdirectory(guest)
add_subdirectory(history)
add_subdirectory(record)
add_subdirectory(relay)
add_subdirectory(waits)

add_test(NAME Manual.LinksLeadSomewhere COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/manual_links")
set_tests_properties(Manual.LinksLeadSomewhere PROPERTIES LABELS manual)
