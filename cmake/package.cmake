# The Debian package, which tools/package builds.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
# With DESTDIR the install rules see the real prefix, which the systemd units name.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
# Whatever prefix the build was configured for, the package has the library in Debian's folder.
zes_install_library(debian_library "lib/${CMAKE_LIBRARY_ARCHITECTURE}" EXCLUDE_FROM_ALL)
set(CPACK_INSTALL_CMAKE_PROJECTS
  "${PROJECT_BINARY_DIR}" ${PROJECT_NAME} Unspecified /
  "${PROJECT_BINARY_DIR}" ${PROJECT_NAME} debian_library /)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/deb/layout.cmake")

# Debian demands an address, and the project has none.
if(NOT CPACK_PACKAGE_CONTACT MATCHES "@")
  set(CPACK_PACKAGE_CONTACT "The zes-shim authors <zes-shim@example.org>")
endif()
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Intel GPU engine activity per virtual machine")
set(CPACK_PACKAGE_DESCRIPTION
"A Level Zero Sysman driver that tells how busy each engine of an Intel GPU is,
for the host and for each SR-IOV virtual function, with its headers and its
monitor and Prometheus exporter, zes-top.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# zes-top needs no loader, and Debian 12's is too old to recommend.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libze1 (>= 1.20), libze-dev (>= 1.20)")
if(ZES_SHIM_LIBPCI)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS pci.ids)
endif()
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst postrm prerm triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND "${CMAKE_CURRENT_LIST_DIR}/deb/")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

include(CPack)
