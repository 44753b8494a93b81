# The two runtimes that `./dev setup` installs. Intel's needs a newer C++ library than Debian 12 has.
foreach(runtime intel pocl)
  file(GLOB prefix ${KILN_DEV_CACHE}/${runtime}-*)
  if(NOT EXISTS ${prefix}/.installed)
    kiln_add_skipped_test(opencl_${runtime} "what ./dev setup installs")
    continue()
  endif()
  list(APPEND KILN_OPENCL_RUNTIMES ${runtime})
  set(on_runtime KILN_DEVICE=opencl ASAN_OPTIONS=detect_leaks=0 LD_LIBRARY_PATH=${prefix}/lib
                 OCL_ICD_VENDORS=${prefix}/etc/OpenCL/vendors POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache)
  # The library must need no `fence_device`, which NVIDIA's OpenCL lacks.
  set(unfenced ${on_runtime} KILN_OPENCL_LIBRARY=$<TARGET_FILE:opencl_spy> SPY_HIDES=memory_scope_device)
  set(embedding embedding=-Pointers.*:Host.*)
  if(runtime STREQUAL intel)
    kiln_add_test_device(opencl_intel ENVIRONMENT ${on_runtime} SUITES conformance fuzz ${embedding} tour)
    kiln_add_test_device(opencl_intel_unfenced ENVIRONMENT ${unfenced} SUITES library)
  else()
    # PoCL's planes have another width, and it takes a tenth of a second for each kernel.
    kiln_add_test_device(opencl_pocl ENVIRONMENT ${on_runtime} SUITES conformance=Barrier*:Integers.*:Loads.*:Loops.* fuzz tour)
    kiln_add_test_device(opencl_pocl_whole ENVIRONMENT ${on_runtime} THOROUGH conformance ${embedding})
    kiln_add_test_device(opencl_pocl_unfenced ENVIRONMENT ${unfenced} THOROUGH library)
  endif()
endforeach()
