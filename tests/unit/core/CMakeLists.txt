zes_test(core_tests SOURCES history.cpp LIBRARIES zes_core rapidcheck)
# locks_test.cpp counts locks.
target_link_options(core_tests PRIVATE
  LINKER:--wrap=pthread_mutex_lock LINKER:--wrap=pthread_rwlock_rdlock)
