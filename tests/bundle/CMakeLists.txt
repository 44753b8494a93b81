set(programs "")
set(files "")
foreach(program kiln_command conformance_test library_test library_benchmarks runtime_test typed_test module_test embedding_test embedding_child kiln_benchmarks cuda_benchmarks glsl_benchmarks)
  if(TARGET ${program})
    list(APPEND programs ${program})
    list(APPEND files $<TARGET_FILE:${program}>)
  endif()
endforeach()
set(pack ${PROJECT_SOURCE_DIR}/scripts/bundle/pack.sh)
add_custom_target(bundle COMMAND ${pack} ${PROJECT_BINARY_DIR}/kiln-bundle.tar.xz ${files} DEPENDS ${programs} USES_TERMINAL)

if(KILN_CPU)
  # The whole suite has its own runs, so a few of its tests do here. Any GPU is hidden.
  add_test(NAME bundle COMMAND sh -c [[rm -rf kiln-bundle && "$@" && tar xf test.tar.xz && kiln-bundle/run]] sh ${pack} test.tar.xz ${files})
  set_tests_properties(bundle PROPERTIES COST 200 PASS_REGULAR_EXPRESSION "[1-9][0-9]* passed.*spmv +\\| +[0-9].*All passed on cpu. No GPU was found"
                       ENVIRONMENT "GTEST_FILTER=Topology*:Cache*:Typed*:Compact*;KILN_CUDA_LIBRARY=none;KILN_HIP_LIBRARY=none;KILN_VULKAN_LIBRARY=none")
endif()
