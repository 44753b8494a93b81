find_package(fmt 9 REQUIRED)
find_package(Threads REQUIRED)

find_package(LLVM 22.1 CONFIG QUIET)
kiln_add_back_end(cpu FOUND LLVM_FOUND NEEDS "LLVM 22 (Debian's llvm-22-dev)")

find_package(SPIRV-Tools CONFIG QUIET)
find_path(KILN_SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp)
find_path(KILN_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h)
set(kiln_vulkan_found OFF)
if(SPIRV-Tools_FOUND AND KILN_SPIRV_INCLUDE_DIR AND KILN_VULKAN_INCLUDE_DIR)
  set(kiln_vulkan_found ON)
endif()
kiln_add_back_end(vulkan FOUND kiln_vulkan_found NEEDS "Debian's spirv-tools, spirv-headers and libvulkan-dev")
