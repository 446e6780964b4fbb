zes_test(waits_test SOURCES ../../unit/mock/mock_rig.cpp
  LIBRARIES zes_top_output zes_backend_mock zes_public_headers)
