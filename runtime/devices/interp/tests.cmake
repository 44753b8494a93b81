kiln_add_test_device(interp ENVIRONMENT KILN_DEVICE=interp SUITES conformance embedding=-Binaries.* runtime measure)
kiln_add_test_device(interp_gfx942 ENVIRONMENT KILN_DEVICE=interp KILN_MODELLED_GPU=gfx942 SUITES conformance=Plane*:Matrices*)
kiln_add_test_device(check ENVIRONMENT KILN_DEVICE=check SUITES workloads)

# With narrow planes the interpreters run a CPU's kernels, and as models of a GPU they run its kernels.
kiln_add_test_device(interp_4 ENVIRONMENT KILN_DEVICE=interp KILN_PLANE_DIM=4 SUITES library)
kiln_add_test_device(check_8 ENVIRONMENT KILN_DEVICE=check KILN_CHECK_READS=1 KILN_PLANE_DIM=8 SUITES library)
foreach(arch sm_90 gfx942)
  kiln_add_test_device(check_${arch} ENVIRONMENT KILN_DEVICE=check KILN_CHECK_READS=1 KILN_MODELLED_GPU=${arch} SUITES library)
endforeach()
