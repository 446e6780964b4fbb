# Each presets/NAME.toml becomes one row of the table in presets.cpp. The first is the default.
set(rows "")
foreach(name arc-pro igpu two-tile noisy-neighbour barrier-deadlock transcode-farm)
  set(path "${CMAKE_CURRENT_SOURCE_DIR}/presets/${name}.toml")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" text)
  string(APPEND rows "Preset{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT presets.inc CONTENT "@rows@" @ONLY)

add_library(zes_backend_mock STATIC
  control.cpp
  fault.cpp
  file_values.cpp
  firmware.cpp
  job_file.cpp
  jobs/c_structs.cpp
  jobs/calls.cpp
  jobs/costs.cpp
  jobs/dispatcher.cpp
  jobs/host.cpp
  jobs/runner.cpp
  jobs/script.cpp
  jobs/spec.cpp
  jobs/turns.cpp
  jobs/waiting.cpp
  load.cpp
  machine.cpp
  messages/mailbox.cpp
  messages/message_calls.cpp
  messages/packet.cpp
  messages/reassembly.cpp
  mock_backend.cpp
  mock_card.cpp
  mock_clients.cpp
  mock_clock.cpp
  mock_sensors.cpp
  presets.cpp
  process_file.cpp
  scenario.cpp
  scenario_file.cpp
  scheduler.cpp
  timeline_file.cpp
  workload.cpp)
target_include_directories(zes_backend_mock
  PRIVATE "${PROJECT_SOURCE_DIR}/include" "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(zes_backend_mock PUBLIC zes_support PRIVATE zes_toml Threads::Threads)
