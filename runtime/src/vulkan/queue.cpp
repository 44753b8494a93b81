#include "vulkan/queue.hpp"

#include <kiln/ir/error.hpp>

#include <algorithm>
#include <utility>

namespace kiln::runtime::vulkan {
namespace {

// A submission costs as much as some tens of launches.
constexpr u32 kMaxCommands = 512;

// A watchdog times a submission as a whole, so launches of any size go by themselves.
constexpr u64 kMaxUnits = u64{1} << 20;

constexpr VkPipelineStageFlags kWork = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags kReads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

}  // namespace

Queue::Queue(const Context& context) : context_(&context) {
  const u32 family = context.adapter.queue_family.value();
  context.vkGetDeviceQueue(context.device, family, 0, &queue_);
  const VkCommandPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                     .queueFamilyIndex = family};
  pool_ = create<decltype(pool_)>(context, context.vkCreateCommandPool, info, "vkCreateCommandPool");
}

Queue::~Queue() { context_->vkDeviceWaitIdle(context_->device); }

// Once a batch has been lost, no later result can be trusted.
void Queue::check(VkResult result, std::string_view call) {
  if (result < VK_SUCCESS) failure_ = result;
  context_->check(result, call);
}

void Queue::open() {
  const Context& vk = *context_;
  if (submitted_ >= batches_.size()) wait(submitted_ + 1 - batches_.size());
  Batch& batch = slot(submitted_ + 1);
  if (!batch.fence) {
    const VkCommandBufferAllocateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_.get(), .commandBufferCount = 1};
    vk.check(vk.vkAllocateCommandBuffers(vk.device, &info, &batch.commands), "vkAllocateCommandBuffers");
    batch.fence = create<decltype(batch.fence)>(
        vk, vk.vkCreateFence, VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, "vkCreateFence");
  }
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                       .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  vk.check(vk.vkBeginCommandBuffer(batch.commands, &begin), "vkBeginCommandBuffer");
  is_open_ = true;
  commands_ = 0;
  units_ = 0;
  bound_ = VK_NULL_HANDLE;
}

void Queue::barrier(VkPipelineStageFlags stages, VkAccessFlags accesses) {
  const VkMemoryBarrier memory{
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = kWrites, .dstAccessMask = accesses};
  context_->vkCmdPipelineBarrier(slot(submitted_ + 1).commands, kWork, stages, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

VkCommandBuffer Queue::record(std::span<const Touch> touches) {
  context_->check(failure_, "an earlier submission");
  if (!is_open_) open();
  const bool conflicts = std::ranges::any_of(touches, [&](const Touch& touch) {
    const auto meets = [&](const Usage::Span& span) {
      return span.epoch == epoch_ && span.begin < touch.end && touch.begin < span.end;
    };
    return meets(touch.usage->written) || (touch.writes && meets(touch.usage->read));
  });
  if (conflicts) {
    barrier(kWork, kReads | kWrites);
    ++epoch_;
  }
  for (const Touch& touch : touches) {
    Usage::Span& span = touch.writes ? touch.usage->written : touch.usage->read;
    if (span.epoch != epoch_) span = {epoch_, touch.begin, touch.end};
    span = {epoch_, std::min(span.begin, touch.begin), std::max(span.end, touch.end)};
    touch.usage->batch = submitted_ + 1;
  }
  ++commands_;
  return slot(submitted_ + 1).commands;
}

void Queue::bind(VkPipeline pipeline) {
  if (std::exchange(bound_, pipeline) == pipeline) return;
  context_->vkCmdBindPipeline(slot(submitted_ + 1).commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
}

// The host fills one half while the device empties the other.
Queue::Staged Queue::stage(u64 bytes) {
  if (!staging_) staging_ = Block::allocate(*context_, 2 * kMaxStagedBytes, Placement::host);
  if (!staging_) throw Error(context_->name + " has no memory left for staging");
  bytes = (bytes + 63) / 64 * 64;
  u64 half = staged_bytes_ == 0 ? 0 : (staged_bytes_ - 1) / kMaxStagedBytes;
  if (staged_bytes_ + bytes > (half + 1) * kMaxStagedBytes) {
    if (is_open_) submit();
    half = 1 - half;
    wait(staging_users_[half]);
    staged_bytes_ = half * kMaxStagedBytes;
  }
  staging_users_[half] = submitted_ + 1;
  const u64 offset = std::exchange(staged_bytes_, staged_bytes_ + bytes);
  return {staging_->mapped() + offset, staging_->buffer(), offset, staging_->address() + offset};
}

void Queue::submit() {
  const Context& vk = *context_;
  const Batch& batch = slot(submitted_ + 1);
  barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
  is_open_ = false;
  VkFence fence = batch.fence.get();
  check(vk.vkEndCommandBuffer(batch.commands), "vkEndCommandBuffer");
  check(vk.vkResetFences(vk.device, 1, &fence), "vkResetFences");
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &batch.commands};
  check(vk.vkQueueSubmit(queue_, 1, &info, fence), "vkQueueSubmit");
  ++submitted_;
  last_submission_ = std::chrono::steady_clock::now();
}

void Queue::submit_if_due(u64 units) {
  if (!is_open_) return;
  units_ += units;
  const bool is_long = commands_ >= kMaxCommands || units_ >= kMaxUnits;
  if (is_long ||
      (std::chrono::steady_clock::now() - last_submission_ > kSubmissionInterval && has_finished(submitted_)))
    submit();
}

bool Queue::has_finished(u64 batch) {
  while (finished_ < std::min(batch, submitted_) &&
         context_->vkGetFenceStatus(context_->device, slot(finished_ + 1).fence.get()) == VK_SUCCESS) {
    ++finished_;
  }
  return finished_ >= batch;
}

void Queue::wait(u64 batch) {
  context_->check(failure_, "an earlier submission");
  if (batch > submitted_ && is_open_) submit();
  for (; finished_ < std::min(batch, submitted_); ++finished_) {
    VkFence fence = slot(finished_ + 1).fence.get();
    check(context_->vkWaitForFences(context_->device, 1, &fence, VK_TRUE, UINT64_MAX), "vkWaitForFences");
  }
}

}  // namespace kiln::runtime::vulkan
