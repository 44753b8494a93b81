# Tools that kiln's authors did not write judge the code for GPUs. docs/hardware.md says what each of them can see.

function(skip_judge name needs)
  kiln_add_skipped_test(judge_${name} "${needs}, and what ./dev setup installs")
endfunction()

find_program(KILN_SENTRYWARD sentryward PATHS ${KILN_DEV_CACHE}/venv/bin NO_DEFAULT_PATH)
if(KILN_SENTRYWARD AND KILN_COMMAND AND KILN_CUDA AND KILN_NVPTX)
  kiln_add_test_tool(ptx_launches SOURCES ptx_launches.cpp)
  target_include_directories(ptx_launches SYSTEM PRIVATE ${KILN_JSON_INCLUDE_DIR})
  kiln_add_python_test(judge_sentryward sentryward_test.py PTX_LAUNCHES=$<TARGET_FILE:ptx_launches>
                       WORKLOADS=$<TARGET_FILE:kiln_benchmarks> LIBRARY_TEST=$<TARGET_FILE:library_test>)
else()
  skip_judge(sentryward "the command and both NVIDIA routes")
endif()

find_library(KILN_OCLGRIND oclgrind-rt-icd PATH_SUFFIXES oclgrind)
if(KILN_OCLGRIND AND KILN_OPENCL)
  add_library(oclgrind_as_gpu SHARED oclgrind_as_gpu.cpp)
  kiln_configure_target(oclgrind_as_gpu)
  target_include_directories(oclgrind_as_gpu SYSTEM PRIVATE ${KILN_OPENCL_INCLUDE_DIR})
  # What it does not define is found in the real loader.
  target_link_libraries(oclgrind_as_gpu PRIVATE -Wl,--no-as-needed OpenCL ${CMAKE_DL_LIBS})

  # Oclgrind prints what it finds and lets the program go on. Each finding about a kernel has a line that names it.
  set(complaint "\tKernel: |OCLGRIND FATAL ERROR|OpenCL runtime error")
  # Oclgrind gets the code as kiln wrote it. After its own optimiser it computes some loops wrongly, and takes the index
  # of a line for the index of a lane.
  function(add_oclgrind_run name program build_options)
    list(JOIN ARGN : filter)
    add_test(NAME judge_oclgrind_${name} COMMAND ${program} --gtest_brief=1 --gtest_filter=${filter})
    set_property(TEST judge_oclgrind_${name} PROPERTY ENVIRONMENT KILN_DEVICE=opencl ASAN_OPTIONS=detect_leaks=0
                 KILN_OPENCL_LIBRARY=$<TARGET_FILE:oclgrind_as_gpu> OCL_ICD_VENDORS=${KILN_OCLGRIND}
                 OCLGRIND_DATA_RACES=1 OCLGRIND_CHECK_API=1 OCLGRIND_MAX_ERRORS=10 OCLGRIND_NUM_THREADS=1
                 "OCLGRIND_BUILD_OPTIONS=-cl-opt-disable ${build_options}")
  endfunction()

  add_oclgrind_run(conformance conformance_test ""
                   Barrier.* SharedMemory.* SharedIndex.* SliceIndex.* LocalIndex.Small* Lines.* Branches.* Matrices.F16)
  add_oclgrind_run(library library_test ""
                   Cube.* Permute.Moves* Matmul.NanStays* Softmax.TakesHalves* Reduce.FindsThe* Scan.Widens*
                   Compact.Keeps* Sort.IsStable*)
  set_tests_properties(judge_oclgrind_conformance judge_oclgrind_library PROPERTIES
                       FAIL_REGULAR_EXPRESSION "${complaint}| 0 tests from")

  # Its silence counts only if it is looking. The preprocessor takes the barriers out of the source here.
  add_oclgrind_run(planted_race conformance_test "-Dbarrier(flags)=" Barrier.TreeReduction*)
  set_tests_properties(judge_oclgrind_planted_race PROPERTIES PASS_REGULAR_EXPRESSION "data race[^\n]*\n(${complaint})")
else()
  skip_judge(oclgrind KILN_OPENCL)
endif()

find_file(KILN_RADV radeon_icd.${CMAKE_SYSTEM_PROCESSOR}.json radeon_icd.json PATHS /usr/share/vulkan/icd.d)
if(KILN_RADV AND KILN_VULKAN AND KILN_HAS_STAND_IN AND KILN_COMMAND AND KILN_DEV_PYTHON)
  kiln_add_test_tool(radv_pipelines SOURCES radv_pipelines.cpp)
  target_include_directories(radv_pipelines SYSTEM PRIVATE ${KILN_VULKAN_INCLUDE_DIR} ${KILN_SPIRV_INCLUDE_DIR})
  kiln_add_python_test(judge_radv radv_test.py RADV_PIPELINES=$<TARGET_FILE:radv_pipelines> VK_DRIVER_FILES=${KILN_RADV}
                       KERNELS=${KILN_CONFORMANCE_KERNELS} ASAN_OPTIONS=detect_leaks=0)
  set_tests_properties(judge_radv PROPERTIES FIXTURES_REQUIRED conformance_kernels)
else()
  skip_judge(radv "the command, KILN_VULKAN and the stand-in")
endif()
