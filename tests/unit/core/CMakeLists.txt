zes_test(core_tests
  SOURCES
    driver_test.cpp
    history.cpp
    ledger_test.cpp
    locks_test.cpp
    meter_test.cpp
    pci_names_test.cpp
    processes_test.cpp
    promises_test.cpp
    sensors_test.cpp
    stuck_test.cpp
    support_test.cpp
  LIBRARIES zes_core rapidcheck)
# locks_test.cpp counts locks.
target_link_options(core_tests PRIVATE
  LINKER:--wrap=pthread_mutex_lock LINKER:--wrap=pthread_rwlock_rdlock)
