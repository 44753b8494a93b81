#pragma once

#include <kiln/targets/spirv.hpp>

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/devices/common/gpu_size.hpp"
#include "runtime/devices/vulkan/api.hpp"

namespace kiln::runtime::vulkan {

// The feature structures that kiln looks at, linked into a chain.
struct FeatureChain {
  FeatureChain(bool has_float_atomics, bool has_reconvergence);
  FeatureChain(const FeatureChain&) = delete;
  FeatureChain& operator=(const FeatureChain&) = delete;
  ~FeatureChain() = default;

  VkPhysicalDeviceFeatures2 core{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features v13{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT float_atomics{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR reconvergence{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR};
};

// What a physical device with Vulkan 1.3 offers.
struct Adapter {
  Adapter(const Instance& instance, VkPhysicalDevice device);

  // Asks for all that `features` promises, and nothing that would cost speed, such as robust access.
  [[nodiscard]] VkDevice create_device(const Instance& instance) const;

  // With the workarounds that its driver needs.
  [[nodiscard]] codegen::Target target(std::uint32_t plane_dim) const;

  [[nodiscard]] std::uint32_t push_constant_bytes() const { return std::min(core.limits.maxPushConstantsSize, 256U); }

  [[nodiscard]] bool can_choose_plane_dim() const {
    return (v13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
  }

  VkPhysicalDevice handle;
  VkPhysicalDeviceProperties core{};
  VkPhysicalDeviceVulkan11Properties v11{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  // NOLINTNEXTLINE(*-invalid-enum-default-initialization): the driver fills it in.
  VkPhysicalDeviceVulkan12Properties v12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan13Properties v13{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
  VkPhysicalDeviceMemoryProperties memory{};
  codegen::Features features;
  GpuSize size;
  std::optional<std::uint32_t> queue_family;
  std::uint32_t timestamp_bits = 0;
};

// The instance that the process keeps, or else a new one.
std::shared_ptr<const Instance> get_instance();

// Discrete GPUs first, and software last. Throws an `Error` that says why if there is none.
std::vector<Adapter> find_adapters(const Instance& instance);

}  // namespace kiln::runtime::vulkan
