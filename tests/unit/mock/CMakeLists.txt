zes_test(mock_test
  SOURCES card_test.cpp control_test.cpp job_file_test.cpp job_presets_test.cpp jobs_test.cpp
    jobs_time_test.cpp mailbox_test.cpp messages_test.cpp mock_rig.cpp readings_test.cpp
    scenario_test.cpp toml_file_test.cpp
  LIBRARIES zes_backend_mock zes_toml zes_public_headers)
target_compile_definitions(mock_test PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
