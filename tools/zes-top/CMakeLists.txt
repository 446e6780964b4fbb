include(GNUInstallDirs)
file(RELATIVE_PATH libdir_from_bindir "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
# zes-top looks in ../lib anyway. With Debian's folder as the other, any build can be packaged.
if(libdir_from_bindir STREQUAL ../lib)
  string(APPEND libdir_from_bindir "/${CMAKE_LIBRARY_ARCHITECTURE}")
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(ncursesw REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(libarchive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(libzstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(libcap REQUIRED IMPORTED_TARGET libcap)
pkg_check_modules(libsystemd REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(https REQUIRED IMPORTED_TARGET libmicrohttpd gnutls)
# Its soname differs between Debian 12 and 13, and one package is to install on both.
find_library(UTF8PROC_LIBRARY NAMES libutf8proc.a utf8proc REQUIRED)

# zes_top_part(FOLDER [PUBLIC ...] [PRIVATE ...]): the library zes_top_FOLDER, and what it uses.
function(zes_top_part folder)
  zes_library(zes_top_${folder} ${folder})
  target_include_directories(zes_top_${folder} PUBLIC "${PROJECT_SOURCE_DIR}/tools")
  target_compile_definitions(zes_top_${folder} PRIVATE
    ZES_TOP_LIBDIR="${libdir_from_bindir}" ZES_TOP_VERSION="${PROJECT_VERSION}")
  target_link_libraries(zes_top_${folder} PUBLIC zes_support ${ARGN})
endfunction()

# Each part uses only those above it.
zes_top_part(os PRIVATE PkgConfig::libcap PkgConfig::libsystemd)
zes_top_part(model PUBLIC zes_snapshot)
zes_top_part(billing PUBLIC zes_top_model)
zes_top_part(history PUBLIC zes_top_billing zes_top_os Threads::Threads
  PRIVATE PkgConfig::libarchive PkgConfig::libzstd nlohmann_json::nlohmann_json)
zes_top_part(output PUBLIC zes_top_model zes_json
  PRIVATE "${UTF8PROC_LIBRARY}" nlohmann_json::nlohmann_json)
zes_top_part(screen PUBLIC zes_top_os zes_top_output PRIVATE PkgConfig::ncursesw)
zes_top_part(source PUBLIC zes_public_headers zes_top_history
  PRIVATE zes_toml ${CMAKE_DL_LIBS})
zes_top_part(publish PUBLIC zes_top_model zes_top_os PRIVATE PkgConfig::https)
zes_top_part(doctor PUBLIC zes_top_output zes_top_source
  PRIVATE zes_backend_relay zes_backend_sysfs PkgConfig::libarchive PkgConfig::libcap)
zes_top_part(cli PUBLIC zes_top_output zes_top_publish zes_top_source PRIVATE CLI11::CLI11)
zes_top_part(commands PUBLIC zes_top_cli zes_top_doctor zes_top_screen
  PRIVATE zes_backend_sysfs)

add_executable(zes-top main.cpp)
target_link_libraries(zes-top PRIVATE zes_top_commands)
target_link_options(zes-top PRIVATE LINKER:--export-dynamic-symbol=zes_program_is_no_client)
target_compile_definitions(zes-top PRIVATE ZES_TOP_VERSION="${PROJECT_VERSION}")
add_dependencies(zes-top zes_shim)
