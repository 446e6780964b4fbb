add_library(zes_test_support STATIC process.cpp puppet.cpp temp_dir.cpp)
target_include_directories(zes_test_support PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(zes_test_support PUBLIC zes_support Threads::Threads)

# What every GoogleTest program has: main, and the large headers, which are compiled once.
add_library(zes_test_main STATIC main.cpp)
target_link_libraries(zes_test_main
  PUBLIC zes_test_support GTest::gmock nlohmann_json::nlohmann_json)
target_precompile_headers(zes_test_main PRIVATE <chrono> <filesystem> <fstream> <thread>
  <fmt/format.h> <gmock/gmock.h> <nlohmann/json.hpp>)
set_target_properties(zes_test_main PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(zes_test_main PUBLIC
  # g++ collects no garbage until it holds a gigabyte.
  $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1048576>)
