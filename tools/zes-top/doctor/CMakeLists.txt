add_library(zes_top_doctor STATIC
  capabilities.cpp
  capture.cpp
  capture_processes.cpp
  card_checks.cpp
  checklist.cpp
  doctor.cpp
  host_checks.cpp
  new_file.cpp
  patient.cpp
  relay_checks.cpp
  tar.cpp
  upgrades.cpp
  xe_checks.cpp)
target_link_libraries(zes_top_doctor PUBLIC zes_top PRIVATE zes_backend_relay zes_backend_sysfs)
