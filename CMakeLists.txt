cmake_minimum_required(VERSION 3.25)
project(zes-shim VERSION 0.2.0 LANGUAGES C CXX
  DESCRIPTION "A Level Zero Sysman driver that reports GPU engine activity per virtual function")

option(ZES_SHIM_LIBPCI "Name devices through libpci, which is GPL-2+" ON)
option(ZES_SHIM_TESTS "Build the tests; tools/test fetches what they need" OFF)
option(ZES_SHIM_RIG "Among the tests, build those that run in QEMU" ON)
option(ZES_SHIM_FUZZ "Run the fuzzers as tests; the fuzz preset has their compiler flags" OFF)
set(ZES_SHIM_DEPS "${PROJECT_SOURCE_DIR}/.deps" CACHE PATH "Where set-up unpacks packages")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Designated initialisers that leave members at their defaults are the house style.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
  -Wno-missing-field-initializers)

# A sweep or a sample runs on cold caches, where every line that it touches counts.
add_compile_options(-fno-plt)

include(cmake/dependencies.cmake)

add_subdirectory(src)
add_subdirectory(tools/zes-top)

include(cmake/install.cmake)
include(cmake/package.cmake)

if(ZES_SHIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
