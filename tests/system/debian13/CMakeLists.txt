# Each boots Debian 13 once, so only `tools/test all` and its stages run them.
function(debian13_test name script)
  add_test(NAME Debian13.${name}
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/boot" "${PROJECT_BINARY_DIR}" "${ZES_SHIM_DEPS}" ${script})
  set_tests_properties(Debian13.${name} PROPERTIES LABELS system SKIP_RETURN_CODE 77 TIMEOUT 1300)
endfunction()

debian13_test(TheServiceWorksAsTheManualSays service)
debian13_test(ContainersAndVmsGetTheirOwnVfs tenants)

add_test(NAME Kubernetes.AcceptsTheDaemonSet COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/../fleet/daemonset")
set_tests_properties(Kubernetes.AcceptsTheDaemonSet PROPERTIES LABELS system TIMEOUT 300
  ENVIRONMENT "ZES_SHIM_DEPS=${ZES_SHIM_DEPS}")
