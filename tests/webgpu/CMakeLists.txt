kiln_add_test(wgsl_test LINKS kiln::kiln SOURCES wgsl_test.cpp)
set_tests_properties(wgsl_test PROPERTIES ENVIRONMENT KILN_VERIFY=1)

if(KILN_COMMAND AND KILN_DEV_PYTHON)
  kiln_add_test_tool(wgsl_samples SOURCES samples.cpp LINKS kiln_fuzzing)
  kiln_add_python_test(wgsl_in_chromium chromium_test.py SAMPLES=$<TARGET_FILE:wgsl_samples> KILN_VERIFY=1)
else()
  kiln_add_skipped_test(wgsl_in_chromium "the command, and what ./dev setup installs")
endif()

if(NOT KILN_WEBGPU)
  kiln_add_skipped_test(webgpu_test "KILN_WEBGPU")
  return()
endif()

add_library(webgpu_spy SHARED spy.cpp)
kiln_configure_target(webgpu_spy)
target_include_directories(webgpu_spy SYSTEM PRIVATE ${KILN_WEBGPU_INCLUDE_DIR})
find_library(KILN_WGPU_NATIVE wgpu_native HINTS ${KILN_WEBGPU_INCLUDE_DIR}/../lib REQUIRED)
target_compile_definitions(webgpu_spy PRIVATE KILN_WGPU_NATIVE="${KILN_WGPU_NATIVE}")
# What the spy does not define is found in the library that it needs.
target_link_libraries(webgpu_spy PRIVATE ${CMAKE_DL_LIBS} -Wl,--no-as-needed ${KILN_WGPU_NATIVE})

kiln_add_test(webgpu_test LINKS kiln::kiln webgpu_spy SOURCES device_test.cpp)
target_compile_definitions(webgpu_test PRIVATE KILN_SPY="$<TARGET_FILE:webgpu_spy>")
set_tests_properties(webgpu_test PROPERTIES ENVIRONMENT KILN_VERIFY=1)
kiln_use_device(webgpu_test webgpu)
