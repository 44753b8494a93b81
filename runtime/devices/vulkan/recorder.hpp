#pragma once

#include <span>

#include "runtime/devices/vulkan/block.hpp"

namespace kiln::runtime::vulkan {

// What the commands so far do to one allocation.
struct Usage {
  // The bytes that are touched since the barrier that began an epoch.
  struct Span {
    u64 epoch = 0;
    u64 begin = 0;
    u64 end = 0;
  };

  Span read;
  Span written;
  u64 batch = 0;  // The last that uses it.
};

// Bytes that the next command touches.
struct Touch {
  Usage* usage;
  u64 begin;
  u64 end;
  bool writes;
};

// Puts commands into a command buffer, with a barrier only between those that conflict.
class Recorder {
 public:
  // Room in host memory that the device can reach.
  struct Staged {
    std::byte* data;
    VkBuffer buffer;
    u64 offset;
    VkDeviceAddress address;
  };

  static constexpr u64 kStagingAlignment = 64;

  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  // The command buffer for one more command, ordered after those that it conflicts with.
  virtual VkCommandBuffer record(std::span<const Touch> touches) = 0;

  // For the next command.
  virtual Staged stage(u64 bytes) = 0;

  void bind(VkCommandBuffer commands, VkPipeline pipeline);

  // For a new command buffer, and after a secondary one.
  void forget_binding() { bound_ = VK_NULL_HANDLE; }

 protected:
  explicit Recorder(const Context& context) : context_(&context) {}
  ~Recorder() = default;

  [[nodiscard]] const Context& context() const { return *context_; }

  // Notes the touches, after a barrier if they need one.
  void order(VkCommandBuffer commands, std::span<const Touch> touches);
  void barrier(VkCommandBuffer commands, VkPipelineStageFlags stages, VkAccessFlags accesses) const;

 private:
  const Context* context_;
  u64 epoch_ = 1;
  VkPipeline bound_ = VK_NULL_HANDLE;
};

}  // namespace kiln::runtime::vulkan
