include(GNUInstallDirs)
file(RELATIVE_PATH libdir_from_bindir "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")

# What needs neither Sysman nor a view.
add_library(zes_top_base STATIC owner_map.cpp privileges.cpp sample.cpp views/columns.cpp)
target_include_directories(zes_top_base PUBLIC "${PROJECT_SOURCE_DIR}/tools")
target_link_libraries(zes_top_base PUBLIC zes_support PRIVATE zes_toml)

add_subdirectory(screen)

# All but main, so that tests can call it.
add_library(zes_top STATIC
  console.cpp
  device_choice.cpp
  device_link.cpp
  device_reader.cpp
  device_track.cpp
  drm_node.cpp
  exec.cpp
  function_reader.cpp
  library_path.cpp
  list.cpp
  listen_address.cpp
  marks.cpp
  monitor.cpp
  options.cpp
  process_shares.cpp
  sampler.cpp
  sensor_reader.cpp
  shared_options.cpp
  snapshots.cpp
  subcommands.cpp
  sysman.cpp
  views/csv.cpp
  views/json.cpp
  views/list_table.cpp
  views/process_table.cpp
  views/table.cpp
  views/utc_time.cpp)
target_link_libraries(zes_top
  PUBLIC zes_json zes_public_headers zes_snapshot zes_top_base zes_top_screen
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_compile_definitions(zes_top PRIVATE ZES_TOP_LIBDIR="${libdir_from_bindir}")

add_subdirectory(doctor)
add_subdirectory(intel_gpu_top)
add_subdirectory(recording)
add_subdirectory(serve)

add_executable(zes-top main.cpp)
target_link_libraries(zes-top PRIVATE zes_top zes_top_doctor zes_top_intel_gpu_top zes_top_recording
  zes_top_serve)
target_compile_definitions(zes-top PRIVATE ZES_TOP_VERSION="${PROJECT_VERSION}")
add_dependencies(zes-top zes_shim)
