kiln_add_test(ir_math_test LINKS kiln::kiln SOURCES math_test.cpp)

kiln_add_test(ir_core_test LINKS kiln::kiln Threads::Threads SOURCES
  ../support/allocations.cpp
  evaluate_test.cpp
  for_loop_test.cpp
  interior_test.cpp
  interpreter_test.cpp
  open_nodes_test.cpp
  text_errors_test.cpp
  text_test.cpp
  verifier_test.cpp
)
target_compile_definitions(ir_core_test PRIVATE KILN_IR_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
