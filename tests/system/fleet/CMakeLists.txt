# Scripts that drive the real Prometheus and systemd tools, as tools/test unpacks them.
function(fleet_test name)
  add_test(NAME Fleet.${name} COMMAND ${ARGN} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(Fleet.${name} PROPERTIES LABELS fleet TIMEOUT 300 SKIP_RETURN_CODE 77
    ENVIRONMENT "ZES_TOP=$<TARGET_FILE:zes-top>;ZES_SHIM_DEPS=${ZES_SHIM_DEPS}")
endfunction()

fleet_test(RulesPassTheirTests "${ZES_SHIM_DEPS}/prometheus/usr/bin/promtool" test rules rules_test.yml)
fleet_test(SystemdAcceptsTheUnit ./unit)
fleet_test(UnitsRightsNameOwners ./unit_rights)
fleet_test(ThreeHostsGiveTheirLoads ./three_hosts)
fleet_test(HostileNamesStayLabels ./hostile_names)
