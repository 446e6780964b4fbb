find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(tl-expected REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(CLI11 REQUIRED)

# fmt and spdlog are compiled in and hidden: loaders up to 1.29 export copies of their own, which
# would stand in for parts of the shared libraries.
set_target_properties(spdlog::spdlog_header_only PROPERTIES
  INTERFACE_LINK_LIBRARIES "Threads::Threads;fmt::fmt-header-only")

if(ZES_SHIM_LIBPCI)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(libpci REQUIRED IMPORTED_TARGET libpci)
endif()

# Debian 12 has neither header in a recent enough version, so set-up unpacks them.
function(zes_header_library target header package)
  find_path(${target}_INCLUDE_DIR ${header} HINTS "${ZES_SHIM_DEPS}/include")
  if(NOT ${target}_INCLUDE_DIR)
    message(FATAL_ERROR "${header} is missing. Install ${package}, or let tools/run unpack it.")
  endif()
  add_library(${target} INTERFACE)
  target_include_directories(${target} SYSTEM INTERFACE "${${target}_INCLUDE_DIR}")
endfunction()

# ze_ddi_common.h is new in 1.20, the oldest Level Zero that has every call we implement.
zes_header_library(level_zero_headers level_zero/ze_ddi_common.h "libze-dev 1.20 or newer")
# It reads snapshots, several times as fast as nlohmann-json.
zes_header_library(rapidjson_headers rapidjson/document.h rapidjson-dev)
zes_header_library(drm_headers drm/xe_drm.h "linux-libc-dev 6.8 or newer")
