kiln_add_layer(runtime NEEDS codegen SOURCES
  src/back_ends.cpp
  src/buffer.cpp
  src/client.cpp
  src/cube_count.cpp
  src/device.cpp
  src/dump.cpp
  src/gpu/memory_pool.cpp
  src/host/host_device.cpp
  src/host/host_memory.cpp
  src/interp/interp_device.cpp
  src/kernel_cache.cpp
  src/launch.cpp
  src/launcher.cpp
  src/narrow_uses.cpp
  src/tensor_handle.cpp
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
    src/vulkan/pipeline.cpp
    src/vulkan/queue.cpp
    src/vulkan/vulkan_device.cpp
  )
  target_include_directories(kiln_runtime SYSTEM PRIVATE ${KILN_VULKAN_INCLUDE_DIR})
endif()
