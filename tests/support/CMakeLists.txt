add_library(zes_test_support STATIC process.cpp temp_dir.cpp)
target_include_directories(zes_test_support PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(zes_test_support PUBLIC zes_support Threads::Threads)
