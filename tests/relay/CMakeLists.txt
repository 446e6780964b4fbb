zes_test(relay_test
  SOURCES paths_test.cpp readers_test.cpp relay_test.cpp vf_stream_test.cpp
  LIBRARIES zes_top_serve)
add_dependencies(relay_test zes-top)
target_compile_definitions(relay_test PRIVATE ZES_TOP="$<TARGET_FILE:zes-top>")
