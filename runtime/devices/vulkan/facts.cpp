#include "runtime/devices/vulkan/facts.hpp"

#include "runtime/devices/vulkan/adapter.hpp"

namespace kiln::runtime {

std::optional<VulkanFacts> ask_vulkan_about(u32 vendor_id, u32 device_id) try {
  for (const vulkan::Adapter& adapter : find_adapters(*vulkan::get_instance())) {
    if (adapter.core.vendorID == vendor_id && adapter.core.deviceID == device_id)
      return VulkanFacts{adapter.size, adapter.v13.minSubgroupSize};
  }
  return {};
} catch (const Error&) {
  return {};
}

}  // namespace kiln::runtime
