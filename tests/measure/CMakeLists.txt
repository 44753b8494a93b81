find_package(benchmark REQUIRED)
kiln_add_test_program(measure_test LINKS kiln::kiln benchmark::benchmark
                      SOURCES log_test.cpp measure_test.cpp record_test.cpp work_test.cpp)
target_compile_definitions(measure_test PRIVATE KILN_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

kiln_add_test_tool(watched_program SOURCES program.cpp LINKS Threads::Threads)

find_package(Python3 3.11 REQUIRED)
set(script Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR})
set(program PROGRAM=$<TARGET_FILE:watched_program>)
kiln_add_suite(measure COMMAND measure_test --gtest_brief=1)
kiln_add_suite(measure NAME trace COMMAND ${script}/trace_test.py ENVIRONMENT ${program})

if(KILN_COMMAND AND KILN_CPU)
  add_test(NAME run_and_bench COMMAND ${script}/commands_test.py)
  set_property(TEST run_and_bench PROPERTY ENVIRONMENT ${program} KILN=$<TARGET_FILE:kiln_command> KILN_DEVICE=interp)
endif()
