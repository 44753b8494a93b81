#include "runtime/devices/vulkan/size.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace kiln::runtime::vulkan {
namespace {

GpuSize::Kind kind_of(VkPhysicalDeviceType type) {
  if (type == VK_PHYSICAL_DEVICE_TYPE_CPU) return GpuSize::Kind::software;
  return type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? GpuSize::Kind::discrete : GpuSize::Kind::integrated;
}

// Past these limits, each driver ends the process while it compiles.
std::optional<LocalRoom> software_room_of(VkDriverId driver) {
  // LLVM counts the parts of one value in 16 bits, and lavapipe clears a whole array with one store.
  if (driver == VK_DRIVER_ID_MESA_LLVMPIPE) return LocalRoom{.longest_array = 65'535};
  // A stack frame holds four units in at most 512 KiB. The rest of that is left for spilled registers.
  if (driver == VK_DRIVER_ID_GOOGLE_SWIFTSHADER) return LocalRoom{.units = 4, .bytes = 448 << 10};
  return {};
}

u64 largest_heap(const Instance& instance, VkPhysicalDevice device) {
  VkPhysicalDeviceMemoryProperties memory{};
  instance.vkGetPhysicalDeviceMemoryProperties(device, &memory);
  u64 bytes = 0;
  for (const VkMemoryHeap& heap : std::span(memory.memoryHeaps, memory.memoryHeapCount)) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) bytes = std::max(bytes, heap.size);
  }
  return bytes;
}

}  // namespace

GpuSize find_size(const Instance& instance, VkPhysicalDevice device, const std::function<bool(std::string_view)>& has) {
  // NOLINTNEXTLINE(*-invalid-enum-default-initialization): the driver fills it in.
  VkPhysicalDeviceDriverProperties driver{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &driver};
  const auto ask = [&](std::string_view extension, auto& properties) {
    if (has(extension)) properties.pNext = std::exchange(all.pNext, &properties);
  };
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
  VkPhysicalDeviceShaderCorePropertiesAMD amd_design{.sType =
                                                         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD};
  VkPhysicalDeviceShaderCoreProperties2AMD amd{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD};
  VkPhysicalDeviceShaderCoreBuiltinsPropertiesARM arm{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_BUILTINS_PROPERTIES_ARM};
  ask(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME, nvidia);
  ask(VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME, amd_design);
  ask(VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME, amd);
  ask(VK_ARM_SHADER_CORE_BUILTINS_EXTENSION_NAME, arm);
  instance.vkGetPhysicalDeviceProperties2(device, &all);

  GpuSize size{.kind = kind_of(all.properties.deviceType),
               .memory_bytes = largest_heap(instance, device),
               .software_room = software_room_of(driver.driverID)};
  if (nvidia.shaderSMCount != 0) {
    size.multiprocessors = nvidia.shaderSMCount;
    size.reserved_units = 32 * std::max(nvidia.shaderWarpsPerSM, 1U);
  } else if (amd.activeComputeUnitCount != 0) {
    size.multiprocessors = amd.activeComputeUnitCount;
  } else if (amd_design.shaderEngineCount != 0) {
    // This may be a few off, where some arrays have compute units turned off.
    size.multiprocessors =
        amd_design.shaderEngineCount * amd_design.shaderArraysPerEngineCount * amd_design.computeUnitsPerShaderArray;
  } else {
    size.multiprocessors = arm.shaderCoreCount;
  }
  return size;
}

}  // namespace kiln::runtime::vulkan
