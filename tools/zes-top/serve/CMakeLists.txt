# prometheus-cpp's CMake package would also demand libcurl's headers and civetweb's program.
find_package(PkgConfig REQUIRED)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
find_library(CIVETWEB_LIBRARY civetweb REQUIRED)

add_library(zes_top_serve STATIC
  accounts.cpp
  connection.cpp
  file_outlet.cpp
  http.cpp
  metrics.cpp
  place.cpp
  publication.cpp
  publisher.cpp
  serve.cpp
  socket_outlet.cpp
  vf_stream.cpp)
target_link_libraries(zes_top_serve
  PUBLIC zes_top zes_snapshot
  PRIVATE PkgConfig::prometheus "${CIVETWEB_LIBRARY}" Threads::Threads)
target_compile_definitions(zes_top_serve PRIVATE ZES_TOP_VERSION="${PROJECT_VERSION}")
