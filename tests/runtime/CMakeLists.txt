kiln_add_test_program(runtime_test LINKS kiln::kiln Threads::Threads SOURCES ../support/allocations.cpp launch_test.cpp)
target_link_options(runtime_test PRIVATE -Wl,--export-dynamic-symbol=kiln_uncounted_depth)
kiln_add_suite(runtime COMMAND runtime_test --gtest_brief=1)

kiln_add_test_program(typed_test LINKS kiln::kiln Threads::Threads SOURCES typed_test.cpp)
kiln_add_suite(typed COMMAND typed_test --gtest_brief=1)

if(KILN_CPU)
  # It calls into kiln's own LLVM, which the library hides.
  kiln_add_test(cpu_compiler_test LINKS ${KILN_PARTS} SOURCES cpu_compiler_test.cpp)
  target_link_options(cpu_compiler_test PRIVATE LINKER:--as-needed LINKER:--gc-sections)
endif()

if(KILN_HAS_STAND_IN AND KILN_DLPACK)
  kiln_add_test(fine_grained_test LINKS kiln::kiln stand_in SOURCES fine_grained_test.cpp)
  target_include_directories(fine_grained_test SYSTEM PRIVATE ${KILN_HIP_INCLUDE_DIR} ${KILN_DLPACK_INCLUDE_DIR})
  target_compile_definitions(fine_grained_test PRIVATE __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)
  kiln_use_device(fine_grained_test stand_in_gfx90a)
endif()

foreach(name cores memory_pool)
  kiln_add_test(${name}_test LINKS kiln::kiln SOURCES ${name}_test.cpp)
endforeach()
