# Someone else's project, which knows zes-shim only as it is installed.
cmake_minimum_required(VERSION 3.16)
project(consumer C)

if(MOCK_ONLY)
  find_package(zes-shim REQUIRED COMPONENTS mock)
else()
  find_package(zes-shim ${VERSION} REQUIRED)
  message(STATUS "driver: ${zes-shim_DRIVER}")
  find_library(loader libze_loader.so.1 REQUIRED)
  add_executable(info info.c)
  target_link_libraries(info PRIVATE zes-shim::headers "${loader}")
endif()

add_library(mock_only OBJECT mock_only.c)
target_link_libraries(mock_only PRIVATE zes-shim::mock)
