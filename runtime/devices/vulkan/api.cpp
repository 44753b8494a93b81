#include "runtime/devices/vulkan/api.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include "support/os/shared_library.hpp"

namespace kiln::runtime::vulkan {
namespace {

std::string explain(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return "the host is out of memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "the device is out of memory";
    case VK_ERROR_DEVICE_LOST:
      return "the device was lost, as when a kernel faults or runs too long; open a new client";
    case VK_ERROR_INCOMPATIBLE_DRIVER: return "the loader found no driver";
    case VK_ERROR_INITIALIZATION_FAILED: return "the driver could not start";
    case VK_ERROR_LAYER_NOT_PRESENT: return "a layer that was asked for is not installed";
    default: return fmt::format("VkResult {}", static_cast<int>(result));
  }
}

}  // namespace

void check(VkResult result, std::string_view call, std::string_view device) {
  if (result < VK_SUCCESS)
    throw DeviceError(fmt::format("{} failed{}{}: {}", call, device.empty() ? "" : " on ", device, explain(result)));
}

Instance::Instance() {
  const support::SharedLibrary loader("KILN_VULKAN_LIBRARY", {"libvulkan.so.1"});
  auto* find = loader.find<std::remove_pointer_t<PFN_vkGetInstanceProcAddr>>("vkGetInstanceProcAddr");
  vkGetInstanceProcAddr = find;
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "kiln", .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  check(reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"))(&info, nullptr, &handle),
        "vkCreateInstance");
#define KILN_LOAD(name) name = reinterpret_cast<PFN_##name>(find(handle, #name));
  KILN_VULKAN_INSTANCE_FUNCTIONS(KILN_LOAD)
#undef KILN_LOAD
}

Instance::~Instance() { vkDestroyInstance(handle, nullptr); }

}  // namespace kiln::runtime::vulkan
