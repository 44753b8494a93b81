#include "runtime/devices/vulkan/pipeline.hpp"

namespace kiln::runtime::vulkan {

Pipeline create_pipeline(const Context& vk, std::span<const std::uint32_t> words, VkPipelineLayout layout,
                         Planes planes, std::string& compiled) {
  const VkShaderModuleCreateInfo code{
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = words.size_bytes(), .pCode = words.data()};
  const auto shader = create<Owned<VkShaderModule, &Context::vkDestroyShaderModule>>(vk, vk.vkCreateShaderModule, code,
                                                                                     "vkCreateShaderModule");
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo width{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = planes.width};
  VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                   .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                             .module = shader.get(),
                                             .pName = "main"},
                                   .layout = layout};
  if (planes.width != 0) {
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    // Where the width cannot be named, it is the device's usual one.
    if (vk.adapter.can_choose_plane_dim() && planes.count <= vk.adapter.v13.maxComputeWorkgroupSubgroups)
      info.stage.pNext = &width;
  }
  const VkPipelineCacheCreateInfo earlier{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                          .initialDataSize = compiled.size(),
                                          .pInitialData = compiled.data()};
  const auto cache = create<Owned<VkPipelineCache, &Context::vkDestroyPipelineCache>>(vk, vk.vkCreatePipelineCache,
                                                                                      earlier, "vkCreatePipelineCache");
  VkPipeline handle = VK_NULL_HANDLE;
  vk.check(vk.vkCreateComputePipelines(vk.device, cache.get(), 1, &info, nullptr, &handle), "vkCreateComputePipelines");
  Pipeline pipeline(handle, {&vk});
  if (compiled.empty()) {
    std::size_t bytes = 0;
    vk.check(vk.vkGetPipelineCacheData(vk.device, cache.get(), &bytes, nullptr), "vkGetPipelineCacheData");
    compiled.resize(bytes);
    vk.check(vk.vkGetPipelineCacheData(vk.device, cache.get(), &bytes, compiled.data()), "vkGetPipelineCacheData");
    compiled.resize(bytes);
  }
  return pipeline;
}

}  // namespace kiln::runtime::vulkan
