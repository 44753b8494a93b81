#pragma once

#include <kiln/runtime/client.hpp>

#include <memory>

#include "runtime/devices/device.hpp"
#include "runtime/devices/common/gpu_size.hpp"

namespace kiln::runtime {

Census count_vulkan_devices();
DeviceProperties describe_vulkan_device(u32 index, const ClientOptions& options);
std::shared_ptr<Device> open_vulkan_device(u32 index, const ClientOptions& options);

// What Vulkan tells of a GPU, and WebGPU does not pass on.
struct VulkanFacts {
  GpuSize size;
  u32 narrowest_subgroup;
};

// The numbers are those of PCI. Nothing if no driver for Vulkan 1.3 has such a device.
std::optional<VulkanFacts> ask_vulkan_about(u32 vendor_id, u32 device_id);

}  // namespace kiln::runtime
