kiln_add_test(command_test LINKS kiln::kiln SOURCES command_test.cpp)
add_dependencies(command_test kiln_command)
target_compile_definitions(command_test PRIVATE KILN_COMMAND="$<TARGET_FILE:kiln_command>"
                                                KILN_VERSION="${PROJECT_VERSION}")
