add_library(zes_support STATIC
  engine_id.cpp
  error.cpp
  fork.cpp
  pci_address.cpp
  small_file.cpp
  text.cpp
  unique_fd.cpp
  vendor_library.cpp)
target_include_directories(zes_support PUBLIC "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(zes_support PUBLIC fmt::fmt-header-only tl::expected
  PRIVATE ${CMAKE_DL_LIBS})

# Apart from the rest, so that zes-top does not hold spdlog.
add_library(zes_log STATIC log.cpp)
target_link_libraries(zes_log PUBLIC zes_support PRIVATE spdlog::spdlog_header_only)

# The imported target is the compiled library: header-only toml++ aborts on some bad input.
add_library(zes_toml STATIC toml_file.cpp toml_guard.cpp)
target_link_libraries(zes_toml PUBLIC zes_support PRIVATE tomlplusplus::tomlplusplus)

add_library(zes_json STATIC json_writer.cpp)
target_link_libraries(zes_json PUBLIC zes_support PRIVATE nlohmann_json::nlohmann_json)
