kiln_add_test(manifest_test LINKS kiln::package SOURCES manifest_test.cpp)
if(NOT (KILN_COMMAND AND KILN_DEV_PYTHON AND KILN_CPU AND KILN_CUDA_TOOLS))
  add_test(NAME package COMMAND ${CMAKE_COMMAND} -E echo "Skipped: it needs the command, cpu, and what ./dev setup installs")
  kiln_skip_test_on(package "Skipped: ")
  return()
endif()

add_executable(exported_kernels kernels.cpp)
kiln_configure_target(exported_kernels)
target_link_libraries(exported_kernels PRIVATE kiln::kiln)

foreach(topic build export plan published)
  kiln_add_python_test(package_${topic} ${topic}_test.py KERNELS=$<TARGET_FILE:exported_kernels>
                       CUDA_HOME=${KILN_CUDA_TOOLS}/..)
endforeach()
# Hugging Face's own manifests are not part of the project.
set_tests_properties(package_published PROPERTIES FAIL_REGULAR_EXPRESSION "^FAILED" SKIP_REGULAR_EXPRESSION "skipped=")
