#pragma once

#include "runtime/devices/vulkan/objects.hpp"

namespace kiln::runtime::vulkan {

// Turns kiln's commands into Vulkan's.
class Encoder final : public Commands {
 public:
  Encoder(const Context& vk, VkPipelineLayout layout, Recorder& to) : vk_(&vk), layout_(layout), to_(&to) {}

  void launch(const std::shared_ptr<const DeviceKernel>& compiled, const Dispatch& dispatch) override;
  void copy(const AnyBuffer& from, const AnyBuffer& to) override;
  void clear(const AnyBuffer& buffer) override;

  // In all launches so far.
  [[nodiscard]] u64 units() const { return units_; }

 private:
  const Context* vk_;
  VkPipelineLayout layout_;
  Recorder* to_;
  u64 units_ = 0;
};

}  // namespace kiln::runtime::vulkan
