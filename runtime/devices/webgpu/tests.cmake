set(on_lavapipe KILN_DEVICE=webgpu VK_DRIVER_FILES=${KILN_LAVAPIPE} ASAN_OPTIONS=detect_leaks=0)
kiln_add_test_device(webgpu ENVIRONMENT ${on_lavapipe}
                     SUITES conformance fuzz library embedding=-Pointers.*:Host.* runtime workloads tour)
# Two planes in each subgroup.
kiln_add_test_device(webgpu_4 ENVIRONMENT ${on_lavapipe} KILN_PLANE_DIM=4 LP_NATIVE_VECTOR_WIDTH=256
                     THOROUGH conformance=Plane*:Matrices*)
