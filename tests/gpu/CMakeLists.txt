kiln_add_test_program(module_test LINKS kiln::kiln SOURCES module_test.cpp)
kiln_add_suite(module COMMAND module_test --gtest_brief=1)

if(KILN_HAS_STAND_IN)
  kiln_add_test(stand_in_test LINKS kiln::kiln stand_in SOURCES stand_in_test.cpp)
  target_include_directories(stand_in_test SYSTEM PRIVATE ${KILN_CUDA_INCLUDE_DIR})
  kiln_use_device(stand_in_test stand_in_sm_80)
endif()

find_path(KILN_CUDA_TOOLS nvcc PATHS ${KILN_CUDA_ROOT}/bin ${KILN_DEV_CACHE}/cuda/bin NO_DEFAULT_PATH)
find_library(KILN_HIPRTC NAMES libhiprtc.so.7 libhiprtc.so.6 PATHS /opt/rocm/lib ${KILN_DEV_CACHE}/hip-runtime-amd/lib)
if(NOT (KILN_HAS_STAND_IN AND KILN_NVPTX AND KILN_AMDGPU AND KILN_CUDA_TOOLS AND KILN_HIPRTC))
  kiln_add_skipped_test(vendor_compilers "every GPU back end, nvcc and HIPRTC")
  return()
endif()

kiln_add_test(nvidia_test LINKS kiln_workload_kernels SOURCES nvidia_test.cpp)
target_include_directories(nvidia_test SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/benchmarks)
target_compile_definitions(nvidia_test PRIVATE KILN_CUDA_TOOLS="${KILN_CUDA_TOOLS}")

kiln_add_test(instructions_test LINKS kiln_workload_kernels SOURCES instructions_test.cpp interior_test.cpp)

find_program(KILN_NVDISASM nvdisasm HINTS ${KILN_CUDA_TOOLS} ${KILN_DEV_CACHE}/cuda-nvdisasm/bin)
find_program(KILN_OBJDUMP llvm-objdump-22)
if(KILN_NVDISASM AND KILN_OBJDUMP)
  kiln_add_test(machine_code_test LINKS kiln_workload_kernels SOURCES machine_code.cpp machine_code_test.cpp)
  target_compile_definitions(machine_code_test PRIVATE KILN_NVDISASM="${KILN_NVDISASM}" KILN_OBJDUMP="${KILN_OBJDUMP}")
  set_tests_properties(machine_code_test PROPERTIES COST 60)
else()
  kiln_add_skipped_test(machine_code_test "nvdisasm and llvm-objdump-22")
endif()

kiln_add_test(amd_test LINKS kiln::kiln Threads::Threads SOURCES amd_test.cpp)

# Every kernel of the conformance suite goes through both vendors' tools. They come from the run whose GPU
# has the least shared memory.
kiln_add_test_tool(every_route SOURCES every_route.cpp)

# Some of the fuzzer's kernels take the same routes. The fuzzer itself reaches the vendors' compilers only on a real GPU.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_test(NAME generate_for_routes
         COMMAND sh -c [[rm -rf "$1" && exec "$0" --write "$1" --count $((60 * ${KILN_FUZZ_SCALE:-1})) --seed "${KILN_FUZZ_SEED:-0}"]]
                 $<TARGET_FILE:kiln_fuzz> ${generated})
set_tests_properties(generate_for_routes PROPERTIES FIXTURES_SETUP generated_kernels ENVIRONMENT KILN_DEVICE=interp)

foreach(route cuda nvptx hip amdgpu)
  set(archs gfx90a gfx942 gfx1100)
  if(route MATCHES "cuda|nvptx")
    set(archs sm_80 sm_90)
  endif()
  # A vendor's two compilers take half of the conformance kernels each.
  list(TRANSFORM archs REPLACE ".+" "-" OUTPUT_VARIABLE others)
  set(shares ${archs} ${others})
  if(route MATCHES "nvptx|amdgpu")
    set(shares ${others} ${archs})
  endif()
  add_test(NAME route_${route} COMMAND every_route ${KILN_CONFORMANCE_KERNELS} ${route} ${shares})
  set_tests_properties(route_${route} PROPERTIES FIXTURES_REQUIRED conformance_kernels LABELS thorough COST 100)
  add_test(NAME route_${route}_generated COMMAND every_route ${generated} ${route} ${archs})
  set_tests_properties(route_${route}_generated PROPERTIES FIXTURES_REQUIRED generated_kernels LABELS generated
                                                           TIMEOUT 86400)
  # A library must not print its compilers' warnings.
  set_tests_properties(route_${route} route_${route}_generated PROPERTIES FAIL_REGULAR_EXPRESSION "warning:")
endforeach()

# As on a machine whose loader does not know the toolkit's folder.
find_program(KILN_LOADER ld.so)
add_test(NAME nvrtc_by_its_folder COMMAND ${KILN_LOADER} --inhibit-cache $<TARGET_FILE:nvidia_test> --gtest_filter=*Strict*)
set_tests_properties(nvrtc_by_its_folder PROPERTIES ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=unset:)
