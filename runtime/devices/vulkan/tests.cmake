# The tests run on lavapipe, whatever else the machine has. The driver and the layer leak, and are unloaded before
# LeakSanitizer could tell whose leaks they are.
set(on_lavapipe KILN_DEVICE=vulkan VK_DRIVER_FILES=${KILN_LAVAPIPE} ASAN_OPTIONS=detect_leaks=0)
# Any word from the validation layer fails a test.
set(validated FAILS_ON "Validation (Error|Warning|Performance)" ENVIRONMENT ${on_lavapipe}
              VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
              VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT)

kiln_add_test_device(vulkan ${validated} SUITES conformance fuzz library embedding=-Pointers.*:Host.*:Signals.*
                                                measure=Record.*:Measure.* workloads tour)
# The validation layer allocates memory, and starts threads of its own with signals open.
kiln_add_test_device(vulkan_plain ENVIRONMENT ${on_lavapipe} SUITES runtime embedding=Signals.*)
# This keeps buffers out of the host's sight, as on a discrete GPU.
kiln_add_test_device(vulkan_staged ${validated} KILN_VULKAN_STAGING=1
                     SUITES embedding=-Pointers.*:Host.*:Store.*:Processes.*:Fork.*:Exit.*:Signals.*)

# lavapipe's planes are the 32-bit lanes of its vectors.
kiln_add_test_device(vulkan_4 ${validated} KILN_PLANE_DIM=4 LP_NATIVE_VECTOR_WIDTH=128 KILN_VULKAN_STAGING=1 THOROUGH conformance)
kiln_add_test_device(vulkan_16 ${validated} KILN_PLANE_DIM=16 LP_NATIVE_VECTOR_WIDTH=512 THOROUGH conformance)

if(KILN_RECENT_LAVAPIPE)
  kiln_add_test_device(vulkan_recent ENVIRONMENT KILN_DEVICE=vulkan VK_DRIVER_FILES=${KILN_RECENT_LAVAPIPE}
                       SUITES fuzz conformance=Miscompiles*:Matrices*:Small*:Half*:F16*:Nesting*:Loads*:Plane*:Float*ExactBinary*)
endif()
