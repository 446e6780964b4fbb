add_library(zes_public_headers INTERFACE)
target_include_directories(zes_public_headers INTERFACE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(zes_public_headers INTERFACE level_zero_headers)

add_subdirectory(support)
add_subdirectory(backend/mock)
add_subdirectory(backend/sysfs)
