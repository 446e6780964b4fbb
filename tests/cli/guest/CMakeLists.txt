zes_test(guest_test LIBRARIES zes_backends zes_fake_machine)
add_dependencies(guest_test zes-top)
target_compile_definitions(guest_test PRIVATE ZES_TOP="$<TARGET_FILE:zes-top>")
