#pragma once

#include <memory>
#include <string>

#include "runtime/devices/vulkan/adapter.hpp"

namespace kiln::runtime::vulkan {

// A logical device and its functions.
class Context {
 public:
  Context(std::shared_ptr<const Instance> instance, const Adapter& chosen);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  void check(VkResult result, std::string_view call) const { vulkan::check(result, call, name); }

  Adapter adapter;
  std::string name;  // For errors.
  VkDevice device;
  KILN_VULKAN_DEVICE_FUNCTIONS(KILN_VULKAN_DECLARE)

 private:
  std::shared_ptr<const Instance> instance_;
};

// Destroys one of a device's objects.
template <class Handle, auto Context::* kDestroy>
struct Destroyer {
  const Context* context = nullptr;
  void operator()(Handle handle) const { (context->*kDestroy)(context->device, handle, nullptr); }
};

template <class Handle, auto Context::* kDestroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Handle, kDestroy>>;

// Calls one of the `vkCreate` functions that have the usual parameters.
template <class Object, class Create, class Info>
Object create(const Context& context, Create function, const Info& info, std::string_view call) {
  typename Object::pointer handle = VK_NULL_HANDLE;
  context.check(function(context.device, &info, nullptr, &handle), call);
  return Object(handle, {&context});
}

}  // namespace kiln::runtime::vulkan
