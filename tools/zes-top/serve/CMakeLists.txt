# prometheus-cpp's CMake package would also demand libcurl's headers and civetweb's program.
find_package(PkgConfig REQUIRED)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
find_library(CIVETWEB_LIBRARY civetweb REQUIRED)

add_library(zes_top_serve STATIC accounts.cpp http.cpp metrics.cpp serve.cpp)
target_link_libraries(zes_top_serve
  PUBLIC zes_top
  PRIVATE PkgConfig::prometheus "${CIVETWEB_LIBRARY}" Threads::Threads)
target_compile_definitions(zes_top_serve PRIVATE ZES_TOP_VERSION="${PROJECT_VERSION}")
