file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
kiln_add_test_program(conformance_test SOURCES ${sources} LINKS kiln::kiln test_client)
kiln_group_by_folder(conformance_test)
kiln_add_suite(conformance COMMAND conformance_test --gtest_brief=1 ENVIRONMENT KILN_VERIFY=1)
# These are the longest tests, so they start first.
set_tests_properties(${tests} PROPERTIES COST 100)

# Makes a run the fixture that fills a folder with its kernels.
function(keep_kernels run fixture folder)
  add_test(NAME forget_${fixture} COMMAND ${CMAKE_COMMAND} -E rm -rf ${folder})
  set_tests_properties(forget_${fixture} conformance_${run} PROPERTIES FIXTURES_SETUP ${fixture} COST 200)
  set_tests_properties(conformance_${run} PROPERTIES DEPENDS forget_${fixture})
  set_property(TEST conformance_${run} APPEND PROPERTY ENVIRONMENT KILN_DUMP=${folder})
endfunction()

if(KILN_CLANG)
  keep_kernels(metal metal_kernels ${KILN_METAL_KERNELS})
endif()
if(KILN_HAS_STAND_IN)
  keep_kernels(stand_in_gfx90a conformance_kernels ${KILN_CONFORMANCE_KERNELS})
endif()
