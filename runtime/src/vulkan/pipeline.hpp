#pragma once

#include <span>

#include "vulkan/context.hpp"

namespace kiln::runtime::vulkan {

using Pipeline = Owned<VkPipeline, &Context::vkDestroyPipeline>;
using PipelineLayout = Owned<VkPipelineLayout, &Context::vkDestroyPipelineLayout>;

// Has the driver compile a module's `main`, for full subgroups of `plane_dim` units, or for any if that is 0.
Pipeline create_pipeline(const Context& vk, std::span<const std::uint32_t> words, VkPipelineLayout layout,
                         std::uint32_t plane_dim);

}  // namespace kiln::runtime::vulkan
