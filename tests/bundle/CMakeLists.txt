set(programs "")
set(files "")
foreach(program kiln_command conformance_test library_test runtime_test typed_test module_test embedding_test embedding_child
                kiln_fuzz kiln_benchmarks cuda_benchmarks glsl_benchmarks library_benchmarks)
  if(TARGET ${program})
    list(APPEND programs ${program})
    list(APPEND files $<TARGET_FILE:${program}>)
  endif()
endforeach()
if(KILN_WEBGPU)
  list(APPEND files ${KILN_WGPU_NATIVE})
endif()
set(pack ${PROJECT_SOURCE_DIR}/scripts/bundle/pack.sh)
add_custom_target(bundle COMMAND ${pack} ${PROJECT_BINARY_DIR}/kiln-bundle.tar.xz ${files} DEPENDS ${programs} USES_TERMINAL)

if(NOT (KILN_HAS_STAND_IN AND KILN_NVPTX AND KILN_VULKAN AND KILN_WEBGPU AND KILN_CPU AND KILN_DEV_PYTHON
        AND TARGET library_benchmarks AND TARGET glsl_benchmarks))
  kiln_add_skipped_test(bundle "every back end, and what ./dev setup installs")
  return()
endif()

# The kernels that the bundle sets beside kiln's must be right before they meet a GPU.
add_test(NAME bundle_cuda_by_hand COMMAND cuda_benchmarks --check --small)
kiln_use_device(bundle_cuda_by_hand stand_in_sm_80)

# Packing fails if the archive is over its limit.
add_test(NAME bundle_pack COMMAND ${pack} test.tar.xz ${files})
set_tests_properties(bundle_pack PROPERTIES FIXTURES_SETUP bundle COST 200)

kiln_add_test_program(planted_test LINKS kiln::kiln SOURCES planted_test.cpp)
kiln_add_python_test(bundle runner_test.py ARCHIVE=${CMAKE_CURRENT_BINARY_DIR}/test.tar.xz PLANTED=$<TARGET_FILE:planted_test>
                     STAND_IN=$<TARGET_FILE:stand_in> LAVAPIPE=${KILN_LAVAPIPE} ASAN_OPTIONS=detect_leaks=0)
set_tests_properties(bundle PROPERTIES FIXTURES_REQUIRED bundle COST 200)
