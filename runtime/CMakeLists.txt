kiln_add_layer(runtime NEEDS codegen SOURCES
  src/back_ends.cpp
  src/buffer.cpp
  src/client.cpp
  src/cube_count.cpp
  src/device.cpp
  src/driver/images.cpp
  src/dump.cpp
  src/entry_point.cpp
  src/gpu/memory_pool.cpp
  src/host/host_device.cpp
  src/host/host_memory.cpp
  src/interp/check_device.cpp
  src/interp/interp_device.cpp
  src/kernel_cache.cpp
  src/launch.cpp
  src/launch_checks.cpp
  src/launcher.cpp
  src/module.cpp
  src/narrow_uses.cpp
  src/reports.cpp
  src/stream.cpp
  src/tensor_handle.cpp
  src/thread_stream.cpp
)
target_link_libraries(kiln_runtime PRIVATE Threads::Threads)

# xxHash is used as a header, so a consumer needs nothing of it.
find_path(KILN_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(kiln_runtime SYSTEM PRIVATE ${KILN_XXHASH_INCLUDE_DIR})

if(KILN_CPU)
  target_sources(kiln_runtime PRIVATE src/cpu/cpu_device.cpp src/cpu/thread_pool.cpp)
endif()

if(KILN_VULKAN)
  target_sources(kiln_runtime PRIVATE
    src/vulkan/adapter.cpp
    src/vulkan/api.cpp
    src/vulkan/block.cpp
    src/vulkan/context.cpp
    src/vulkan/fma_probe.cpp
    src/vulkan/matrices.cpp
    src/vulkan/pipeline.cpp
    src/vulkan/queue.cpp
    src/vulkan/vulkan_device.cpp
  )
  target_include_directories(kiln_runtime SYSTEM PRIVATE ${KILN_VULKAN_INCLUDE_DIR})
endif()

if(KILN_CUDA)
  target_sources(kiln_runtime PRIVATE src/driver/cuda.cpp)
  target_include_directories(kiln_runtime SYSTEM PRIVATE ${KILN_CUDA_INCLUDE_DIR})
endif()

if(KILN_HIP)
  target_sources(kiln_runtime PRIVATE src/driver/amd_signature.cpp src/driver/hip.cpp)
  target_include_directories(kiln_runtime SYSTEM PRIVATE ${KILN_HIP_INCLUDE_DIR} ${KILN_JSON_INCLUDE_DIR})
  set_property(SOURCE src/driver/hip.cpp PROPERTY COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)
endif()
