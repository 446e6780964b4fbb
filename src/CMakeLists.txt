add_library(zes_public_headers INTERFACE)
target_include_directories(zes_public_headers INTERFACE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(zes_public_headers INTERFACE level_zero_headers)

# zes_library(NAME FOLDER...): a static library of all the sources under those folders.
function(zes_library name)
  list(TRANSFORM ARGN APPEND "/*.cpp")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} STATIC ${sources})
endfunction()

add_subdirectory(support)
add_subdirectory(backend/mock)

zes_library(zes_snapshot snapshot)
target_link_libraries(zes_snapshot PUBLIC zes_support PRIVATE zes_json rapidjson_headers)
# The driver only reads, and would otherwise be linked with the encoder.
set_source_files_properties(snapshot/encode.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

zes_library(zes_backend_sysfs backend/sysfs)
target_link_libraries(zes_backend_sysfs PUBLIC zes_support 
  PRIVATE zes_log drm_headers nlohmann_json::nlohmann_json pugixml::pugixml)

zes_library(zes_backend_stream backend/stream)
target_link_libraries(zes_backend_stream PUBLIC zes_snapshot PRIVATE Threads::Threads)

zes_library(zes_backend_relay backend/relay)
target_link_libraries(zes_backend_relay PUBLIC zes_backend_stream zes_backend_sysfs PRIVATE zes_log)

add_library(zes_backends STATIC backend/auto.cpp backend/choice.cpp)
target_link_libraries(zes_backends PUBLIC zes_backend_mock zes_backend_relay)

# Everything between the backends and the C boundary.
zes_library(zes_core device engine vf)
target_link_libraries(zes_core PUBLIC zes_log level_zero_headers Threads::Threads)
if(ZES_SHIM_LIBPCI)
  target_compile_definitions(zes_core PUBLIC ZES_SHIM_LIBPCI)
  target_link_libraries(zes_core PRIVATE PkgConfig::libpci)
endif()

file(GLOB_RECURSE icd_sources CONFIGURE_DEPENDS icd/*.cpp)
add_library(zes_shim SHARED ${icd_sources})
target_compile_definitions(zes_shim PRIVATE ZES_SHIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(zes_shim PRIVATE zes_core zes_public_headers zes_backends)
# nodelete: newer loaders unload their drivers, but handles stay valid for the life of the process.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/icd/exports.map")
target_link_options(zes_shim PRIVATE
  "LINKER:--version-script=${exports}" LINKER:-z,nodelete LINKER:--as-needed)
set_target_properties(zes_shim PROPERTIES SOVERSION 1 LINK_DEPENDS "${exports}")
