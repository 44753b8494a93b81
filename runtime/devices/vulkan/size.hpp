#pragma once

#include <functional>

#include "runtime/devices/common/gpu_size.hpp"
#include "runtime/devices/vulkan/api.hpp"

namespace kiln::runtime::vulkan {

// Vulkan itself does not count a GPU's multiprocessors, but extensions of NVIDIA, AMD and Arm do. `has` says whether
// the device offers an extension.
GpuSize find_size(const Instance& instance, VkPhysicalDevice device, const std::function<bool(std::string_view)>& has);

}  // namespace kiln::runtime::vulkan
