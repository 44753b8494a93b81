#include "runtime/devices/vulkan/queue.hpp"

#include <kiln/support/error.hpp>

#include <algorithm>
#include <utility>

namespace kiln::runtime::vulkan {
namespace {

// A submission costs as much as some tens of launches.
constexpr u32 kMaxCommands = 512;

// A watchdog times a submission as a whole, so launches of any size go by themselves.
constexpr u64 kMaxUnits = u64{1} << 20;

}  // namespace

Queue::Queue(const Context& vk) : Recorder(vk) {
  const u32 family = vk.adapter.queue_family.value();
  vk.vkGetDeviceQueue(vk.device, family, 0, &queue_);
  const VkCommandPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                     .queueFamilyIndex = family};
  pool_ = create<decltype(pool_)>(vk, vk.vkCreateCommandPool, info, "vkCreateCommandPool");
}

Queue::~Queue() { context().vkDeviceWaitIdle(context().device); }

// Once a batch has been lost, no later result can be trusted.
void Queue::check(VkResult result, std::string_view call) {
  if (result < VK_SUCCESS) failure_ = result;
  context().check(result, call);
}

void Queue::open() {
  const Context& vk = context();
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
  forget_binding();
}

VkCommandBuffer Queue::record(std::span<const Touch> touches) {
  context().check(failure_, "an earlier submission");
  if (!is_open_) open();
  VkCommandBuffer commands = slot(submitted_ + 1).commands;
  order(commands, touches);
  for (const Touch& touch : touches) touch.usage->batch = submitted_ + 1;
  ++commands_;
  return commands;
}

// The host fills one half while the device empties the other.
Queue::Staged Queue::stage(u64 bytes) {
  if (!staging_) staging_ = Block::allocate(context(), 2 * kMaxStagedBytes, Placement::host);
  if (!staging_) throw Error(context().name + " has no memory left for staging");
  bytes = (bytes + kStagingAlignment - 1) / kStagingAlignment * kStagingAlignment;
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
  const Context& vk = context();
  Batch& batch = slot(submitted_ + 1);
  const std::scoped_lock no_waiters(batch.waiters);
  barrier(batch.commands, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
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
         context().vkGetFenceStatus(context().device, slot(finished_ + 1).fence.get()) == VK_SUCCESS) {
    ++finished_;
  }
  return finished_ >= batch;
}

void Queue::wait(u64 batch) {
  context().check(failure_, "an earlier submission");
  if (batch > submitted_ && is_open_) submit();
  for (; finished_ < std::min(batch, submitted_); ++finished_) {
    VkFence fence = slot(finished_ + 1).fence.get();
    check(context().vkWaitForFences(context().device, 1, &fence, VK_TRUE, UINT64_MAX), "vkWaitForFences");
  }
}

void Queue::wait(u64 batch, std::unique_lock<std::mutex>& lock) {
  context().check(failure_, "an earlier submission");
  if (batch > submitted_ && is_open_) submit();
  batch = std::min(batch, submitted_);
  if (has_finished(batch)) return;
  std::shared_lock waiting(slot(batch).waiters);
  VkFence fence = slot(batch).fence.get();
  lock.unlock();
  const VkResult result = context().vkWaitForFences(context().device, 1, &fence, VK_TRUE, UINT64_MAX);
  waiting.unlock();
  lock.lock();
  check(result, "vkWaitForFences");
  wait(batch);
}

}  // namespace kiln::runtime::vulkan
