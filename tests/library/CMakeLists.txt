kiln_add_test_program(library_test LINKS kiln::kiln test_client SOURCES
  cube_test.cpp map_test.cpp matmul_test.cpp normalise_test.cpp plans_test.cpp random_test.cpp reduce_test.cpp
  scan_test.cpp sort_test.cpp)

kiln_add_suite(library COMMAND library_test --gtest_brief=1)
if(TARGET opencl_spy)
  add_dependencies(library_test opencl_spy)
endif()
