#pragma once

#include <optional>

#include "runtime/devices/common/gpu_size.hpp"

namespace kiln::runtime {

// What Vulkan tells of a GPU, and WebGPU does not pass on.
struct VulkanFacts {
  GpuSize size;
  u32 narrowest_subgroup;
};

// The numbers are those of PCI. Nothing if no driver for Vulkan 1.3 has such a device.
std::optional<VulkanFacts> ask_vulkan_about(u32 vendor_id, u32 device_id);

}  // namespace kiln::runtime
