kiln_add_test_device(cpu ENVIRONMENT KILN_DEVICE=cpu KILN_VERIFY=1 KERNELS 100
                     SUITES conformance fuzz library embedding runtime typed measure=Record.*:Measure.* tour)
foreach(width 4 8 16)
  kiln_add_test_device(cpu_${width} ENVIRONMENT KILN_DEVICE=cpu KILN_PLANE_DIM=${width} THOROUGH conformance)
endforeach()
kiln_add_test_device(cpu_debug_info ENVIRONMENT KILN_DEVICE=cpu KILN_DEBUG_INFO=1 SUITES conformance=LongKernels*:Barrier*)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  kiln_add_test_device(cpu_avx2 ENVIRONMENT KILN_DEVICE=cpu KILN_CPU_ARCH=x86-64-v3 KERNELS 100
                       SUITES conformance=Miscompiles.*:Plane.*:Loads.*:BufferIndex.* fuzz library)
  kiln_add_test_device(cpu_avx2_whole ENVIRONMENT KILN_DEVICE=cpu KILN_CPU_ARCH=x86-64-v3 THOROUGH conformance)
  kiln_add_test_device(cpu_streaming ENVIRONMENT KILN_DEVICE=cpu KILN_PLANE_DIM=16 KILN_CPU_STREAMING_KIB=0 KERNELS 50 SUITES fuzz)
endif()
