#include "runtime/devices/vulkan/block.hpp"

#include <kiln/support/error.hpp>

namespace kiln::runtime::vulkan {
namespace {

constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags kMappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkMemoryPropertyFlags kCached = kMappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

// Drivers list types with fewer properties, and faster ones, first.
std::optional<u32> find_type(const Adapter& adapter, u32 allowed, VkMemoryPropertyFlags wanted) {
  for (u32 type = 0; type < adapter.memory.memoryTypeCount; ++type) {
    if ((allowed >> type & 1) != 0 && (adapter.memory.memoryTypes[type].propertyFlags & wanted) == wanted) return type;
  }
  return {};
}

}  // namespace

std::unique_ptr<Block> Block::allocate(const Context& context, u64 bytes, Placement placement) {
  const VkBufferCreateInfo buffer{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = bytes,
                                  .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                           VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                                           VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  auto block = std::make_unique<Block>();
  block->buffer_ = create<decltype(buffer_)>(context, context.vkCreateBuffer, buffer, "vkCreateBuffer");
  VkMemoryRequirements needs;
  context.vkGetBufferMemoryRequirements(context.device, block->buffer(), &needs);

  const bool on_host = placement == Placement::host;
  const auto find = [&](VkMemoryPropertyFlags wanted) {
    return find_type(context.adapter, needs.memoryTypeBits, wanted);
  };
  std::optional<u32> type =
      placement == Placement::unmapped ? std::nullopt : find(on_host ? kCached : kLocal | kCached);
  const bool maps = on_host || type;
  if (!type) type = find(on_host ? kMappable : kLocal);
  if (!type) throw Error(context.name + " has no memory type for buffers");

  const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                        .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                  .pNext = &flags,
                                  .allocationSize = needs.size,
                                  .memoryTypeIndex = *type};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  const VkResult result = context.vkAllocateMemory(context.device, &info, nullptr, &memory);
  if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY) return nullptr;
  context.check(result, "vkAllocateMemory");
  block->memory_ = {memory, {&context}};
  context.check(context.vkBindBufferMemory(context.device, block->buffer(), memory, 0), "vkBindBufferMemory");

  const VkBufferDeviceAddressInfo address{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                          .buffer = block->buffer()};
  block->address_ = context.vkGetBufferDeviceAddress(context.device, &address);
  void* mapped = nullptr;
  if (maps) context.check(context.vkMapMemory(context.device, memory, 0, VK_WHOLE_SIZE, 0, &mapped), "vkMapMemory");
  block->mapped_ = static_cast<std::byte*>(mapped);
  return block;
}

}  // namespace kiln::runtime::vulkan
