#pragma once

#include <span>

#include "runtime/devices/vulkan/context.hpp"

namespace kiln::runtime::vulkan {

using Pipeline = Owned<VkPipeline, &Context::vkDestroyPipeline>;
using PipelineLayout = Owned<VkPipelineLayout, &Context::vkDestroyPipelineLayout>;

// A workgroup as a row of full subgroups. A width of 0 leaves them to the driver.
struct Planes {
  std::uint32_t width = 0;
  std::uint32_t count = 0;
};

// Has the driver compile a module's `main`. `compiled` is what the driver made of it: if it is empty, it is filled in.
Pipeline create_pipeline(const Context& vk, std::span<const std::uint32_t> words, VkPipelineLayout layout,
                         Planes planes, std::string& compiled);

}  // namespace kiln::runtime::vulkan
