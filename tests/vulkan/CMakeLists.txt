add_library(vulkan_spy SHARED spy.cpp)
kiln_configure_target(vulkan_spy)
target_link_libraries(vulkan_spy PRIVATE ${CMAKE_DL_LIBS})

kiln_add_test(vulkan_test LINKS kiln::kiln vulkan_spy SOURCES device_test.cpp spirv_test.cpp)
target_compile_definitions(vulkan_test PRIVATE KILN_SPY="$<TARGET_FILE:vulkan_spy>")
set_tests_properties(vulkan_test PROPERTIES ENVIRONMENT KILN_VERIFY=1 TIMEOUT 300)
kiln_use_device(vulkan_test vulkan)

# The layer's silence counts only if it is there and looking: without barriers it must speak.
add_test(NAME vulkan_validation_is_on COMMAND vulkan_test --gtest_filter=*Staged*)
kiln_use_device(vulkan_validation_is_on vulkan)
set_property(TEST vulkan_validation_is_on APPEND PROPERTY ENVIRONMENT SPY_DROPS_BARRIERS=1)
set_tests_properties(vulkan_validation_is_on PROPERTIES FAIL_REGULAR_EXPRESSION "" PASS_REGULAR_EXPRESSION "Validation Error.*SYNC-HAZARD")

if(KILN_RECENT_LAVAPIPE)
  kiln_add_test(vulkan_matrices_test LINKS kiln::kiln SOURCES matrices_test.cpp)
  target_compile_definitions(vulkan_matrices_test PRIVATE KILN_SPIRV_VAL="${KILN_DEV_CACHE}/lavapipe/bin/spirv-val")
  set_tests_properties(vulkan_matrices_test PROPERTIES ENVIRONMENT VK_DRIVER_FILES=${KILN_RECENT_LAVAPIPE})
else()
  kiln_add_skipped_test(vulkan_matrices_test "conda-forge's lavapipe")
endif()

# Only Debian 12's lavapipe limits the trips of loops.
kiln_add_test_program(lavapipe_test LINKS kiln::kiln SOURCES lavapipe_test.cpp)
function(add_lavapipe_runs device)
  add_test(NAME lavapipe_${device} COMMAND lavapipe_test --gtest_brief=1)
  set_property(TEST lavapipe_${device} PROPERTY ENVIRONMENT KILN_DEVICE=${device} KILN_VERIFY=1)
  if(KILN_RECENT_LAVAPIPE)
    add_test(NAME lavapipe_${device}_recent COMMAND lavapipe_test --gtest_brief=1 --gtest_filter=-CutLoops.*)
    set_property(TEST lavapipe_${device}_recent PROPERTY ENVIRONMENT KILN_DEVICE=${device} KILN_VERIFY=1
                 VK_DRIVER_FILES=${KILN_RECENT_LAVAPIPE} ASAN_OPTIONS=detect_leaks=0)
  endif()
endfunction()

add_lavapipe_runs(vulkan)
kiln_use_device(lavapipe_vulkan vulkan)
if(KILN_WEBGPU)
  add_lavapipe_runs(webgpu)
  kiln_use_device(lavapipe_webgpu webgpu)
endif()

# SwiftShader comes with Chromium.
find_file(KILN_SWIFTSHADER vk_swiftshader_icd.json PATHS /usr/lib/chromium)
if(KILN_SWIFTSHADER)
  kiln_add_test_program(swiftshader_test LINKS kiln::kiln SOURCES swiftshader_test.cpp)
  set(devices vulkan)
  if(KILN_WEBGPU)
    list(APPEND devices webgpu)
  endif()
  foreach(device IN LISTS devices)
    add_test(NAME swiftshader_${device} COMMAND swiftshader_test --gtest_brief=1)
    set_tests_properties(swiftshader_${device} PROPERTIES TIMEOUT 60 ENVIRONMENT
                         "KILN_DEVICE=${device};KILN_VERIFY=1;VK_DRIVER_FILES=${KILN_SWIFTSHADER};ASAN_OPTIONS=detect_leaks=0")
  endforeach()
else()
  kiln_add_skipped_test(swiftshader "Debian's chromium")
endif()
