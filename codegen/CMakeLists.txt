kiln_add_layer(codegen NEEDS ir SOURCES
  src/arguments.cpp
  src/compiled_kernel.cpp
  src/compiler.cpp
  src/library.cpp
)
target_link_libraries(kiln_codegen PRIVATE ${CMAKE_DL_LIBS})

if(KILN_VULKAN)
  target_sources(kiln_codegen PRIVATE
    src/spirv/arithmetic.cpp
    src/spirv/compiler.cpp
    src/spirv/emitter.cpp
    src/spirv/module.cpp
    src/spirv/planes.cpp
    src/spirv/resources.cpp
    src/spirv/shader.cpp
  )
  target_include_directories(kiln_codegen SYSTEM PRIVATE ${KILN_SPIRV_INCLUDE_DIR})
  target_link_libraries(kiln_codegen PRIVATE SPIRV-Tools-static)
  target_compile_definitions(kiln_codegen PUBLIC KILN_HAS_VULKAN)
endif()

if(KILN_CPU)
  target_sources(kiln_codegen PRIVATE
    src/cpu/access.cpp
    src/cpu/atomics.cpp
    src/cpu/bindings.cpp
    src/cpu/compiler.cpp
    src/cpu/cube_flow.cpp
    src/cpu/cube_level.cpp
    src/cpu/frame.cpp
    src/cpu/group.cpp
    src/cpu/lanes.cpp
    src/cpu/loader.cpp
    src/cpu/masking.cpp
    src/cpu/memory.cpp
    src/cpu/operations.cpp
    src/cpu/plane_flow.cpp
    src/cpu/plane_loop.cpp
    src/cpu/prefetch.cpp
    src/cpu/schedule.cpp
    src/cpu/serial_loops.cpp
    src/cpu/shapes.cpp
    src/cpu/target.cpp
    src/cpu/tiling.cpp
    src/cpu/wide_masks.cpp
    src/llvm/arithmetic.cpp
    src/llvm/machine.cpp
  )
  target_include_directories(kiln_codegen SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
  target_link_libraries(kiln_codegen PRIVATE LLVM)
  target_compile_definitions(kiln_codegen PUBLIC KILN_HAS_CPU)
endif()
