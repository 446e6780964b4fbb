add_library(zes_top_intel_gpu_top STATIC
  arguments.cpp
  command.cpp
  filter.cpp
  formats.cpp
  gpus.cpp
  record.cpp)
target_link_libraries(zes_top_intel_gpu_top PUBLIC zes_top PRIVATE nlohmann_json::nlohmann_json)
