find_package(GTest REQUIRED)
include(GoogleTest)

# Tests take longer to compile than to run.
add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O1>)

# One test program. The tests of a layer link that layer alone.
function(kiln_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  add_executable(${name} ${arg_SOURCES})
  kiln_configure_target(${name})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${arg_LINKS} fmt::fmt GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()
kiln_add_test(ir_math_test SOURCES ir/math_test.cpp LINKS kiln::ir)

add_subdirectory(ir)
