kiln_add_test_program(runtime_test LINKS kiln::kiln Threads::Threads SOURCES ../support/allocations.cpp launch_test.cpp)
foreach(device IN LISTS KILN_TEST_DEVICES)
  add_test(NAME runtime_${device} COMMAND runtime_test --gtest_brief=1)
  set_tests_properties(runtime_${device} PROPERTIES ENVIRONMENT KILN_DEVICE=${device})
endforeach()

kiln_add_test(memory_pool_test LINKS kiln::runtime SOURCES memory_pool_test.cpp)
target_include_directories(memory_pool_test PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
