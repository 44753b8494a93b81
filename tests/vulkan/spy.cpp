#include "tests/vulkan/spy.hpp"

#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace kiln::testing {

VulkanSpy& vulkan_spy() {
  static VulkanSpy spy;
  return spy;
}

namespace {

// Gives a function that calls `Hook` with the real one and its own arguments.
template <class Function>
struct Interposer;

template <class Result, class... Arguments>
struct Interposer<Result (*)(Arguments...)> {
  template <class Hook>
  static PFN_vkVoidFunction around(PFN_vkVoidFunction found, Hook /*hook*/) {
    static PFN_vkVoidFunction real = nullptr;
    real = found;
    return reinterpret_cast<PFN_vkVoidFunction>(+[](Arguments... arguments) -> Result {
      return Hook{}(reinterpret_cast<Result (*)(Arguments...)>(real), arguments...);
    });
  }
};

// What is not in the chain is written to a spare.
template <class T>
T& find_in(void* chain, VkStructureType type) {
  static T spare;
  auto* link = static_cast<VkBaseOutStructure*>(chain);
  while (link != nullptr && link->sType != type) link = link->pNext;
  return link == nullptr ? spare : *reinterpret_cast<T*>(link);
}

// Like a driver, this fills in only the structure of the extension that it has.
void count_multiprocessors(VkPhysicalDeviceProperties2* all, std::string_view extension) {
  if (extension == VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME) {
    auto& nvidia = find_in<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
        all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV);
    nvidia.shaderSMCount = 132;
    nvidia.shaderWarpsPerSM = 64;
  } else if (extension == VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME) {
    find_in<VkPhysicalDeviceShaderCoreProperties2AMD>(all,
                                                      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD)
        .activeComputeUnitCount = 84;
  } else if (extension == VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME) {
    auto& amd = find_in<VkPhysicalDeviceShaderCorePropertiesAMD>(
        all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD);
    amd.shaderEngineCount = 6;
    amd.shaderArraysPerEngineCount = 2;
    amd.computeUnitsPerShaderArray = 8;
  } else if (extension == VK_ARM_SHADER_CORE_BUILTINS_EXTENSION_NAME) {
    find_in<VkPhysicalDeviceShaderCoreBuiltinsPropertiesARM>(
        all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_BUILTINS_PROPERTIES_ARM)
        .shaderCoreCount = 10;
  }
}

#define HOOK(function, ...) \
  if (name == #function) return Interposer<PFN_##function>::around(found, __VA_ARGS__)

PFN_vkVoidFunction interpose(std::string_view name, PFN_vkVoidFunction found) {
  static VulkanSpy& spy = vulkan_spy();
  HOOK(vkGetDeviceProcAddr,
       [](auto real, VkDevice device, const char* wanted) { return interpose(wanted, real(device, wanted)); });
  HOOK(vkCreateInstance, [](auto real, auto... all) {
    ++spy.instances;
    return spy.has_no_driver ? VK_ERROR_INCOMPATIBLE_DRIVER : real(all...);
  });
  HOOK(vkCreateDevice, [](auto real, auto... all) {
    ++spy.devices;
    return real(all...);
  });
  // The pretended extension takes the place of the first, which is one that kiln does not use.
  HOOK(vkEnumerateDeviceExtensionProperties,
       [](auto real, VkPhysicalDevice device, const char* layer, std::uint32_t* count, VkExtensionProperties* all) {
         const VkResult result = real(device, layer, count, all);
         if (all != nullptr && spy.counting_extension != nullptr)
           std::strncpy(all->extensionName, spy.counting_extension, sizeof all->extensionName - 1);
         return result;
       });
  HOOK(vkGetPhysicalDeviceFeatures2, [](auto real, VkPhysicalDevice device, VkPhysicalDeviceFeatures2* all) {
    real(device, all);
    if (spy.lacks_float64) all->features.shaderFloat64 = VK_FALSE;
    auto& v12 = find_in<VkPhysicalDeviceVulkan12Features>(all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    if (spy.lacks_storage8) v12.storageBuffer8BitAccess = VK_FALSE;
  });
  HOOK(vkGetPhysicalDeviceProperties2, [](auto real, VkPhysicalDevice device, VkPhysicalDeviceProperties2* all) {
    real(device, all);
    if (spy.gpu == VulkanSpy::Gpu::integrated) all->properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
    if (spy.gpu == VulkanSpy::Gpu::discrete) all->properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    if (spy.counting_extension != nullptr) count_multiprocessors(all, spy.counting_extension);
    if (spy.max_cubes != 0) std::ranges::fill(all->properties.limits.maxComputeWorkGroupCount, spy.max_cubes);
    auto& v11 =
        find_in<VkPhysicalDeviceVulkan11Properties>(all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
    if (spy.lacks_subgroups) v11.subgroupSupportedOperations = VK_SUBGROUP_FEATURE_BASIC_BIT;
  });
  HOOK(vkAllocateMemory, [](auto real, auto... all) {
    ++spy.allocations;
    return spy.is_out_of_memory ? VK_ERROR_OUT_OF_DEVICE_MEMORY : real(all...);
  });
  HOOK(vkQueueSubmit, [](auto real, auto... all) {
    ++spy.submissions;
    return spy.is_lost ? VK_ERROR_DEVICE_LOST : real(all...);
  });
  HOOK(vkWaitForFences, [](auto real, auto... all) {
    ++spy.waits;
    return real(all...);
  });
  HOOK(vkCmdDispatch, [](auto real, auto... all) {
    ++spy.dispatches;
    real(all...);
  });
  HOOK(vkCmdPipelineBarrier, [](auto real, VkCommandBuffer commands, auto from, auto to, auto... rest) {
    if (to != VK_PIPELINE_STAGE_HOST_BIT) ++spy.barriers;
    if (std::getenv("SPY_DROPS_BARRIERS") == nullptr) real(commands, from, to, rest...);
  });
  return found;
}

}  // namespace
}  // namespace kiln::testing

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* name) {
  static void* const loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  return kiln::testing::interpose(
      name, reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(loader, "vkGetInstanceProcAddr"))(instance, name));
}
