# What `cmake --install` puts where. Only the systemd units name the prefix, so the rest can move.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS zes-top)
install(DIRECTORY include/zes TYPE INCLUDE FILES_MATCHING PATTERN "*.h")

install(FILES docs/zes-top.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES tools/zes-top/completion.bash RENAME zes-top
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES README.md CONTRIBUTING.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC PATTERN "*.1" EXCLUDE)

# Programs read these, and slim images leave out share/doc.
set(datadir "${CMAKE_INSTALL_DATADIR}/zes-shim")
install(FILES docs/zes-top.schema.json DESTINATION "${datadir}")
install(DIRECTORY tools/deploy DESTINATION "${datadir}" USE_SOURCE_PERMISSIONS
  REGEX "service$|socket$|sysusers$|tmpfiles$" EXCLUDE)

# zes_install_system_files(PATTERN FOLDER): installs what matches in tools/deploy, with
# /usr/bin/zes-top replaced by the path under the prefix, which is known only when installing.
install(SCRIPT cmake/install_for_prefix.cmake)
function(zes_install_system_files pattern folder)
  install(CODE "zes_install_for_prefix([[${PROJECT_SOURCE_DIR}/tools/deploy/${pattern}]]
    [[${folder}]] [[${CMAKE_INSTALL_BINDIR}]])")
endfunction()

# systemd looks in lib, whatever the libraries' folder is.
zes_install_system_files(*.service lib/systemd/system)
install(FILES tools/deploy/zes-top-tenant.socket DESTINATION lib/systemd/system)
install(FILES tools/deploy/zes-top.sysusers RENAME zes-top.conf DESTINATION lib/sysusers.d)
install(FILES tools/deploy/zes-top.tmpfiles RENAME zes-top.conf DESTINATION lib/tmpfiles.d)
install(FILES tools/deploy/70-zes-shim-guest.rules DESTINATION lib/udev/rules.d)

get_target_property(soversion zes_shim SOVERSION)
set(soname "libzes_shim.so.${soversion}")

# zes_install_library(COMPONENT LIBDIR [EXCLUDE_FROM_ALL]): the driver, and the files by which CMake
# and pkg-config find it.
function(zes_install_library component CMAKE_INSTALL_LIBDIR)
  set(options COMPONENT ${component} ${ARGN})
  set(generated "${PROJECT_BINARY_DIR}/installed/${component}")
  set(cmakedir "${CMAKE_INSTALL_LIBDIR}/cmake/zes-shim")
  install(TARGETS zes_shim LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}" ${options} NAMELINK_SKIP)

  configure_package_config_file(
    cmake/installed/zes-shim-config.cmake.in "${generated}/zes-shim-config.cmake"
    INSTALL_DESTINATION "${cmakedir}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR
    NO_SET_AND_CHECK_MACRO)
  write_basic_package_version_file("${generated}/zes-shim-config-version.cmake"
    COMPATIBILITY AnyNewerVersion)
  install(FILES "${generated}/zes-shim-config.cmake" "${generated}/zes-shim-config-version.cmake"
    DESTINATION "${cmakedir}" ${options})

  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_LIBDIR BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}"
    OUTPUT_VARIABLE full_libdir)
  file(RELATIVE_PATH includedir_from_pcfiledir
    "${full_libdir}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  configure_file(cmake/installed/zes-shim.pc.in "${generated}/zes-shim.pc" @ONLY)
  install(FILES "${generated}/zes-shim.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig" ${options})
endfunction()

zes_install_library(library "${CMAKE_INSTALL_LIBDIR}")
