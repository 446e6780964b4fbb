# The Level Zero loaders that tools/test fetches.

# Debian 13's is the one that tests use unless they name another. It needs that release's C++ and C
# libraries and its dynamic linker, which lie in the same folder.
set(debian_loader 1.20.6)
set(debian_libraries "${ZES_SHIM_DEPS}/loader-${debian_loader}/lib")
set(use_debian_linker "LINKER:--dynamic-linker=${debian_libraries}/ld.so")

# The loader alone, for a program that runs where those libraries are the system's: in the rig.
add_library(bare_loader SHARED IMPORTED)
set_target_properties(bare_loader PROPERTIES
  IMPORTED_LOCATION "${debian_libraries}/libze_loader.so.1"
  IMPORTED_SONAME libze_loader.so.1)
target_link_libraries(bare_loader INTERFACE level_zero_headers)
target_link_options(bare_loader INTERFACE LINKER:--allow-shlib-undefined)

# The loader with all that it needs. CMake gives the program a RUNPATH, so LD_LIBRARY_PATH can name
# another loader. A RUNPATH serves only the libraries that the program itself names, hence the list.
add_library(level_zero_loader INTERFACE)
target_link_libraries(level_zero_loader INTERFACE bare_loader
  -Wl,--push-state,--no-as-needed,-lstdc++,-lgcc_s,-lm,-lresolv,--pop-state)
target_link_options(level_zero_loader INTERFACE "${use_debian_linker}")

# zes-top, linked a second time so that it finds this loader whatever the environment says.
get_target_property(top_libraries zes-top LINK_LIBRARIES)
add_executable(zes-top-on-loader $<TARGET_OBJECTS:zes-top>)
target_link_libraries(zes-top-on-loader PRIVATE ${top_libraries})
target_link_options(zes-top-on-loader PRIVATE "${use_debian_linker}" LINKER:--disable-new-dtags)
set_target_properties(zes-top-on-loader PROPERTIES BUILD_RPATH "${debian_libraries}")
add_dependencies(zes-top-on-loader zes-top)

# conda-forge's, which only `tools/test all` fetches. Their tests have the label `conda`.
set(conda_loaders 1.21.1 1.29 1.33)
set(newest_loader "${ZES_SHIM_DEPS}/loader-1.33/lib/libze_loader.so.1")
if(NOT EXISTS "${newest_loader}")
  set(conda_loaders "")
endif()
