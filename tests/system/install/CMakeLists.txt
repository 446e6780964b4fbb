function(zes_install_test name script)
  add_test(NAME Install.${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${script}" ${ARGN})
  set_tests_properties(Install.${name} PROPERTIES LABELS install TIMEOUT 900
    ENVIRONMENT "ZES_SHIM_DEPS=${ZES_SHIM_DEPS};ZES_SHIM_VERSION=${PROJECT_VERSION}")
endfunction()

zes_install_test(ThisBuildWorksAfterAMove from_build "${PROJECT_BINARY_DIR}")
zes_install_test(ThisBuildGivesAHardenedPackage package "${PROJECT_BINARY_DIR}")

# A whole build more, so only `tools/test all` runs it.
zes_install_test(ACloneGivesAPrefixAndAPackage from_clone)
set_tests_properties(Install.ACloneGivesAPrefixAndAPackage PROPERTIES LABELS clone)
