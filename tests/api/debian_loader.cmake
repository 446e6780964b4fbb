# Debian 13's loader needs that release's C++ library, and so its C library and dynamic linker.
# `${debian_launcher} PROGRAM ARGUMENT...` runs a program on them.
set(debian_loader 1.20.6)
set(debian_libraries "${ZES_SHIM_DEPS}/loader-${debian_loader}/lib")

# zes-top looks for the driver from /proc/self/exe, which is then the dynamic linker.
set(debian_linker "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ld-debian-13.so")
configure_file("${debian_libraries}/ld.so" "${debian_linker}" COPYONLY)

set(debian_launcher "${CMAKE_CURRENT_BINARY_DIR}/on-debian-13")
file(GENERATE OUTPUT "${debian_launcher}"
  CONTENT "#!/bin/sh\nexec '${debian_linker}' --library-path \
'${debian_libraries}'\"\${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\" \"$@\"\n"
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
