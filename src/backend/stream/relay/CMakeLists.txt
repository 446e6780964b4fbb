add_library(zes_backend_relay STATIC
  pace.cpp
  port_feed.cpp
  ports.cpp
  relay_backend.cpp
  relay_feed.cpp
  source.cpp)
target_link_libraries(zes_backend_relay PUBLIC zes_backend_stream zes_backend_sysfs PRIVATE zes_log)
