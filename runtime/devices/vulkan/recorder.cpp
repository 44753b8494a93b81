#include "runtime/devices/vulkan/recorder.hpp"

#include <algorithm>
#include <utility>

namespace kiln::runtime::vulkan {
namespace {

constexpr VkPipelineStageFlags kWork = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags kReads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

}  // namespace

void Recorder::bind(VkCommandBuffer commands, VkPipeline pipeline) {
  if (std::exchange(bound_, pipeline) == pipeline) return;
  context_->vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
}

void Recorder::order(VkCommandBuffer commands, std::span<const Touch> touches) {
  const bool conflicts = std::ranges::any_of(touches, [&](const Touch& touch) {
    const auto meets = [&](const Usage::Span& span) {
      return span.epoch == epoch_ && span.begin < touch.end && touch.begin < span.end;
    };
    return meets(touch.usage->written) || (touch.writes && meets(touch.usage->read));
  });
  if (conflicts) {
    barrier(commands, kWork, kReads | kWrites);
    ++epoch_;
  }
  for (const Touch& touch : touches) {
    Usage::Span& span = touch.writes ? touch.usage->written : touch.usage->read;
    if (span.epoch != epoch_) span = {epoch_, touch.begin, touch.end};
    span = {epoch_, std::min(span.begin, touch.begin), std::max(span.end, touch.end)};
  }
}

void Recorder::barrier(VkCommandBuffer commands, VkPipelineStageFlags stages, VkAccessFlags accesses) const {
  const VkMemoryBarrier memory{
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = kWrites, .dstAccessMask = accesses};
  context_->vkCmdPipelineBarrier(commands, kWork, stages, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

}  // namespace kiln::runtime::vulkan
