# Each presets/NAME.toml becomes one row of the table in presets.cpp. The first is the default.
set(rows "")
foreach(name arc-pro igpu two-tile noisy-neighbour barrier-deadlock transcode-farm)
  set(path "${CMAKE_CURRENT_SOURCE_DIR}/presets/${name}.toml")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" text)
  string(APPEND rows "Preset{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT presets.inc CONTENT "@rows@" @ONLY)

zes_library(zes_backend_mock .)
target_include_directories(zes_backend_mock
  PRIVATE "${PROJECT_SOURCE_DIR}/include" "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(zes_backend_mock PUBLIC zes_support PRIVATE zes_toml Threads::Threads)
