zes_test(mock_test SOURCES mock_rig.cpp LIBRARIES zes_backend_mock zes_toml zes_public_headers)
target_compile_definitions(mock_test PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
