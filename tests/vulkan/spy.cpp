#include "spy.hpp"

#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <cstdlib>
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

template <class T>
T& find_in(void* chain, VkStructureType type) {
  auto* link = static_cast<VkBaseOutStructure*>(chain);
  while (link->sType != type) link = link->pNext;
  return *reinterpret_cast<T*>(link);
}

#define HOOK(function, ...) \
  if (name == #function) return Interposer<PFN_##function>::around(found, __VA_ARGS__)

PFN_vkVoidFunction interpose(std::string_view name, PFN_vkVoidFunction found) {
  static VulkanSpy& spy = vulkan_spy();
  HOOK(vkGetDeviceProcAddr,
       [](auto real, VkDevice device, const char* wanted) { return interpose(wanted, real(device, wanted)); });
  HOOK(vkCreateInstance,
       [](auto real, auto... all) { return spy.has_no_driver ? VK_ERROR_INCOMPATIBLE_DRIVER : real(all...); });
  HOOK(vkGetPhysicalDeviceFeatures2, [](auto real, VkPhysicalDevice device, VkPhysicalDeviceFeatures2* all) {
    real(device, all);
    if (spy.lacks_float64) all->features.shaderFloat64 = VK_FALSE;
    auto& v12 = find_in<VkPhysicalDeviceVulkan12Features>(all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    if (spy.lacks_storage8) v12.storageBuffer8BitAccess = VK_FALSE;
  });
  HOOK(vkGetPhysicalDeviceProperties2, [](auto real, VkPhysicalDevice device, VkPhysicalDeviceProperties2* all) {
    real(device, all);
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
