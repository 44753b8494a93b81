find_package(GTest REQUIRED)

# Tests take longer to compile than to run.
add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O0>)

# The tests reach into kiln's private headers, and include their own by the same kind of path.
link_libraries(kiln_internal)

add_library(no_disk_cache OBJECT support/no_disk_cache.cpp)
kiln_configure_target(no_disk_cache)

add_library(test_client STATIC support/test_client.cpp)
kiln_configure_target(test_client)
target_link_libraries(test_client PUBLIC kiln::kiln fmt::fmt)

kiln_add_precompiled(test_headers FOR_PROGRAMS LINKS GTest::gmock HEADERS <kiln/kiln.hpp> <fmt/format.h> <fmt/ranges.h> <gmock/gmock.h>)
kiln_add_precompiled(program_headers FOR_PROGRAMS HEADERS <kiln/kiln.hpp>)

# A program that tests run, which does not itself use GoogleTest.
function(kiln_add_test_tool name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  add_executable(${name} ${arg_SOURCES})
  kiln_configure_target(${name})
  target_link_libraries(${name} PRIVATE ${arg_LINKS} kiln::kiln fmt::fmt)
  kiln_use_precompiled(${name} program_headers)
endfunction()

# A SANITIZED program gets options of its own, and so cannot use the precompiled headers.
function(kiln_add_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SANITIZED" "" "SOURCES;LINKS")
  add_executable(${name} ${arg_SOURCES})
  kiln_configure_target(${name})
  target_link_libraries(${name} PRIVATE ${arg_LINKS} no_disk_cache fmt::fmt GTest::gmock GTest::gtest_main)
  if(NOT arg_SANITIZED)
    kiln_use_precompiled(${name} test_headers)
  endif()
endfunction()

function(kiln_add_test name)
  kiln_add_test_program(${name} ${ARGN})
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

include(devices.cmake)
if(KILN_CLANG)
  add_subdirectory(stand_in)
endif()

# With the packages of scripts/requirements.txt.
find_program(KILN_DEV_PYTHON python3 PATHS ${KILN_DEV_CACHE}/venv/bin NO_DEFAULT_PATH)

# A script that drives the `kiln` command. The other arguments are NAME=VALUE, for its environment.
function(kiln_add_python_test name script)
  add_test(NAME ${name} COMMAND ${KILN_DEV_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_property(TEST ${name} PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support
               KILN=$<TARGET_FILE:kiln_command> ${ARGN})
  kiln_skip_test_on(${name} "skipped=")
endfunction()

set(KILN_CONFORMANCE_KERNELS ${CMAKE_CURRENT_BINARY_DIR}/conformance/kernels)
set(KILN_METAL_KERNELS ${CMAKE_CURRENT_BINARY_DIR}/conformance/metal_kernels)

if(KILN_CPU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_subdirectory(aarch64)
endif()
if(KILN_CLANG)
  add_subdirectory(metal)
endif()
add_subdirectory(opencl)
add_subdirectory(ir)
add_subdirectory(passes)
add_subdirectory(runtime)
add_subdirectory(frontend)
if(KILN_VULKAN)
  add_subdirectory(vulkan)
endif()
add_subdirectory(webgpu)
add_subdirectory(conformance)
add_subdirectory(check)
add_subdirectory(library)
add_subdirectory(embedding)
add_subdirectory(measure)
if(KILN_C_LIBRARY AND KILN_INSTALL AND KILN_COMMAND)
  add_subdirectory(c)
endif()
add_subdirectory(fuzz)
add_subdirectory(gpu)
if(KILN_COMMAND)
  add_subdirectory(tools)
endif()
if(KILN_COMMAND AND KILN_DEV_PYTHON AND KILN_CPU AND KILN_VULKAN AND KILN_NVPTX AND KILN_AMDGPU AND KILN_CUDA_TOOLS
   AND KILN_HIPRTC)
  add_subdirectory(explain)
else()
  kiln_add_skipped_test(explain "the command, every back end, and what ./dev setup installs")
endif()
if(KILN_PACKAGE)
  add_subdirectory(package)
endif()
add_subdirectory(judges)
add_subdirectory(benchmarks)
add_subdirectory(docs)
add_subdirectory(packaging)
if(KILN_COMMAND)
  add_subdirectory(bundle)
endif()
