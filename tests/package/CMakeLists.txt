kiln_add_test(manifest_test LINKS kiln::kiln SOURCES manifest_test.cpp)

# The pool of an exported package is one header, which these use as it is. A fault there shows as a hang.
set(templates ${PROJECT_SOURCE_DIR}/tools/package/templates)
add_library(exported_pool MODULE pool_library.cpp)
kiln_configure_target(exported_pool)
target_include_directories(exported_pool PRIVATE ${templates})
function(add_pool_test name)
  kiln_add_test(${name} SANITIZED LINKS ${CMAKE_DL_LIBS} SOURCES pool_test.cpp)
  target_include_directories(${name} PRIVATE ${templates})
  target_compile_definitions(${name} PRIVATE POOL_LIBRARY="$<TARGET_FILE:exported_pool>")
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE ${ARGN})
  add_dependencies(${name} exported_pool)
  set_tests_properties(${name} PROPERTIES TIMEOUT 120)
  # A sanitizer's own threads do not survive a fork, and it cannot see the atomics of a library that lacks its flag.
  if("${CMAKE_CXX_FLAGS} ${ARGN}" MATCHES "-fsanitize")
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT "GTEST_FILTER=Pool.*:-*Unloading*")
  endif()
endfunction()
add_pool_test(package_pool)
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_pool_test(package_pool_tsan -fsanitize=thread)
endif()

if(NOT (KILN_COMMAND AND KILN_DEV_PYTHON AND KILN_CPU AND KILN_CUDA_TOOLS))
  kiln_add_skipped_test(package "the command, cpu, and what ./dev setup installs")
  return()
endif()

kiln_add_test_tool(exported_kernels SOURCES kernels.cpp)

kiln_add_test_tool(manifest_verdicts SOURCES verdicts.cpp)

foreach(topic build export plan published upstream)
  kiln_add_python_test(package_${topic} ${topic}_test.py KERNELS=$<TARGET_FILE:exported_kernels>
                       VERDICTS=$<TARGET_FILE:manifest_verdicts> CUDA_HOME=${KILN_CUDA_TOOLS}/..)
endforeach()
# Hugging Face's own manifests are not part of the project.
set_tests_properties(package_published PROPERTIES FAIL_REGULAR_EXPRESSION "^FAILED" SKIP_REGULAR_EXPRESSION "skipped=")
