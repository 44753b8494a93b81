#pragma once

#include <cstddef>

#include "runtime/devices/vulkan/context.hpp"
#include "runtime/memory/memory_pool.hpp"

namespace kiln::runtime::vulkan {

enum class Placement : u8 {
  device,    // Device-local, and mapped if the host can use it as fast as its own.
  unmapped,  // Device-local.
  host,      // Mapped.
};

// One memory object, with one buffer over all of it.
class Block final : public MemoryPool::Block {
 public:
  // Null if that memory is exhausted.
  static std::unique_ptr<Block> allocate(const Context& context, u64 bytes, Placement placement);

  [[nodiscard]] VkBuffer buffer() const { return buffer_.get(); }
  [[nodiscard]] VkDeviceAddress address() const { return address_; }
  [[nodiscard]] std::byte* mapped() const { return mapped_; }  // Coherent, or null.

 private:
  Owned<VkDeviceMemory, &Context::vkFreeMemory> memory_;
  Owned<VkBuffer, &Context::vkDestroyBuffer> buffer_;
  VkDeviceAddress address_ = 0;
  std::byte* mapped_ = nullptr;
};

}  // namespace kiln::runtime::vulkan
