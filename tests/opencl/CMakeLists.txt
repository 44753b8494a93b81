kiln_add_test(opencl_source_test LINKS kiln::kiln SOURCES source_test.cpp)

if(NOT KILN_OPENCL_RUNTIMES)
  return()
endif()
add_library(opencl_spy SHARED spy.cpp)
kiln_configure_target(opencl_spy)
target_include_directories(opencl_spy SYSTEM PRIVATE ${KILN_OPENCL_INCLUDE_DIR})
# What it does not define is found in the real loader.
target_link_libraries(opencl_spy PRIVATE -Wl,--no-as-needed OpenCL ${CMAKE_DL_LIBS})

kiln_add_test_program(opencl_test LINKS kiln::kiln SOURCES device_test.cpp)
add_dependencies(opencl_test opencl_spy)
foreach(runtime IN LISTS KILN_OPENCL_RUNTIMES)
  add_test(NAME opencl_${runtime} COMMAND opencl_test --gtest_brief=1)
  kiln_use_device(opencl_${runtime} opencl_${runtime})
  set_property(TEST opencl_${runtime} APPEND PROPERTY ENVIRONMENT KILN_OPENCL_LIBRARY=$<TARGET_FILE:opencl_spy>)
endforeach()

# Kernels that the fuzzer found a runtime to get wrong.
file(GLOB faults CONFIGURE_DEPENDS faults/*.kir)
foreach(runtime IN LISTS KILN_OPENCL_RUNTIMES)
  foreach(kernel IN LISTS faults)
    cmake_path(GET kernel STEM name)
    add_test(NAME opencl_${runtime}_${name} COMMAND kiln_fuzz ${kernel})
    kiln_use_device(opencl_${runtime}_${name} opencl_${runtime})
  endforeach()
endforeach()

# Without its workarounds, this kernel is one that Intel's runtime does not vectorise.
if(intel IN_LIST KILN_OPENCL_RUNTIMES)
  add_test(NAME opencl_intel_unvectorised COMMAND kiln_fuzz ${CMAKE_CURRENT_SOURCE_DIR}/faults/return_in_unvectorised_code.kir)
  kiln_use_device(opencl_intel_unvectorised opencl_intel)
  set_property(TEST opencl_intel_unvectorised APPEND PROPERTY ENVIRONMENT KILN_OPENCL_LIBRARY=$<TARGET_FILE:opencl_spy> SPY_FAILS=hiding)
  set_tests_properties(opencl_intel_unvectorised PROPERTIES PASS_REGULAR_EXPRESSION "could not vectorise this kernel")
endif()
