#include "runtime/devices/vulkan/encoder.hpp"

#include "runtime/devices/common/arguments.hpp"

namespace kiln::runtime::vulkan {
namespace {

Touch touch(const Memory& memory, u64 bytes, bool writes) {
  return {&Storage::of(memory).usage, memory.offset, memory.offset + bytes, writes};
}

VkBuffer buffer_of(const Memory& memory) { return Storage::of(memory).block().buffer(); }
u64 offset_of(const Memory& memory) { return Storage::of(memory).piece.offset + memory.offset; }

}  // namespace

void Encoder::launch(const std::shared_ptr<const DeviceKernel>& compiled, const Dispatch& dispatch) {
  const auto& kernel = static_cast<const Kernel&>(*compiled);
  std::array<std::byte, 256> constants{};
  std::byte* arguments = constants.data();
  u32 constant_bytes = kernel.arguments.bytes;
  if (kernel.spills) {
    const Recorder::Staged staged = to_->stage(kernel.arguments.bytes);
    arguments = staged.data;
    constant_bytes = sizeof staged.address;
    std::memcpy(constants.data(), &staged.address, constant_bytes);
  }
  pack_arguments(kernel.arguments, dispatch, arguments);
  detail::InlineVector<Touch, 64> touches;
  for (const codegen::ArgumentLayout::Field& field : kernel.arguments.fields) {
    if (field.kind != codegen::ArgumentLayout::Kind::address) continue;
    const Slot& slot = dispatch.slots[field.parameter];
    const Memory& memory = dispatch.buffers[slot.value];
    touches.push_back(touch(memory, memory.size * slot.type.scalar_bytes(), field.writes));
  }
  VkCommandBuffer commands = to_->record(touches.span());
  to_->bind(commands, kernel.pipeline.get());
  if (constant_bytes > 0)
    vk_->vkCmdPushConstants(commands, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, constant_bytes, constants.data());
  const CubeCount count = dispatch.cube_count;
  vk_->vkCmdDispatch(commands, count.x, count.y, count.z);
  units_ += kernel.cube_units * count.x * count.y * count.z;
}

void Encoder::copy(const AnyBuffer& from, const AnyBuffer& to) {
  const std::array touches{touch(from.memory, from.bytes(), false), touch(to.memory, to.bytes(), true)};
  const VkBufferCopy region{offset_of(from.memory), offset_of(to.memory), from.bytes()};
  vk_->vkCmdCopyBuffer(to_->record(touches), buffer_of(from.memory), buffer_of(to.memory), 1, &region);
}

void Encoder::clear(const AnyBuffer& buffer) {
  const u64 bytes = (buffer.bytes() + 3) / 4 * 4;
  const std::array touches{touch(buffer.memory, bytes, true)};
  vk_->vkCmdFillBuffer(to_->record(touches), buffer_of(buffer.memory), offset_of(buffer.memory), bytes, 0);
}

}  // namespace kiln::runtime::vulkan
