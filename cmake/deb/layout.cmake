# Runs on the staged files of the package, to make them as Debian has them.
set(usr "${CPACK_TEMPORARY_DIRECTORY}/usr")
set(doc "${usr}/share/doc/zes-shim")
file(COPY_FILE "${doc}/LICENSE" "${doc}/copyright")

# The notices of what is compiled in.
foreach(package libcli11-dev libexpected-dev libfmt-dev libspdlog-dev libutf8proc-dev
    nlohmann-json3-dev)
  if(EXISTS "/usr/share/doc/${package}/copyright")
    file(COPY_FILE "/usr/share/doc/${package}/copyright" "${doc}/copyright.${package}")
  endif()
endforeach()

configure_file("${CMAKE_CURRENT_LIST_DIR}/changelog.in" "${doc}/changelog" @ONLY)
file(GLOB man_pages "${usr}/share/man/man?/*")
execute_process(COMMAND gzip -9n ${man_pages} "${doc}/changelog" COMMAND_ERROR_IS_FATAL ANY)

# Whatever the builder's umask is.
execute_process(COMMAND chmod -R u=rwX,go=rX "${usr}" COMMAND_ERROR_IS_FATAL ANY)
