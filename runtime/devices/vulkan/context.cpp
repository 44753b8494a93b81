#include "runtime/devices/vulkan/context.hpp"

#include <fmt/format.h>

namespace kiln::runtime::vulkan {

Context::Context(std::shared_ptr<const Instance> instance, const Adapter& chosen)
    : adapter(chosen),
      name(fmt::format("device \"vulkan\" ({})", std::string_view(chosen.core.deviceName))),
      device(chosen.create_device(*instance)),
      instance_(std::move(instance)) {
#define KILN_LOAD(function) \
  function = reinterpret_cast<PFN_##function>(instance_->vkGetDeviceProcAddr(device, #function));
  KILN_VULKAN_DEVICE_FUNCTIONS(KILN_LOAD)
#undef KILN_LOAD
}

Context::~Context() { vkDestroyDevice(device, nullptr); }

}  // namespace kiln::runtime::vulkan
