#pragma once

#include <array>
#include <chrono>
#include <span>

#include "vulkan/block.hpp"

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

// Records commands into batches and submits them in order, with a barrier only between commands that conflict. Batches
// are numbered from 1. The caller serialises calls.
class Queue {
 public:
  // Room in host memory that the device can reach.
  struct Staged {
    std::byte* data;
    VkBuffer buffer;
    u64 offset;
    VkDeviceAddress address;
  };

  static constexpr std::chrono::microseconds kSubmissionInterval{500};  // The least, for short batches.
  static constexpr u64 kMaxStagedBytes = u64{8} << 20;

  explicit Queue(const Context& context);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  // The command buffer for one more command, ordered after those that it conflicts with.
  VkCommandBuffer record(std::span<const Touch> touches);
  void bind(VkPipeline pipeline);

  // For the next command. It stays as it is until a later call of this.
  Staged stage(u64 bytes);

  // Submits the open batch if it is long, or if the device has run dry. `units` were in the last command.
  void submit_if_due(u64 units);

  [[nodiscard]] bool is_open() const { return is_open_; }
  [[nodiscard]] u64 last_batch() const { return submitted_ + (is_open_ ? 1 : 0); }
  bool has_finished(u64 batch);
  void wait(u64 batch);

 private:
  struct Batch {
    VkCommandBuffer commands = VK_NULL_HANDLE;
    Owned<VkFence, &Context::vkDestroyFence> fence;
  };

  Batch& slot(u64 batch) { return batches_[batch % batches_.size()]; }
  void open();
  void submit();
  void barrier(VkPipelineStageFlags stages, VkAccessFlags accesses);
  void check(VkResult result, std::string_view call);

  const Context* context_;
  VkQueue queue_ = VK_NULL_HANDLE;
  std::unique_ptr<Block> staging_;
  Owned<VkCommandPool, &Context::vkDestroyCommandPool> pool_;
  std::array<Batch, 64> batches_;
  u64 staged_bytes_ = 0;
  std::array<u64, 2> staging_users_{};  // The last batch that uses each half.
  u64 submitted_ = 0;
  u64 finished_ = 0;
  u64 epoch_ = 1;
  u64 units_ = 0;
  u32 commands_ = 0;
  bool is_open_ = false;
  VkResult failure_ = VK_SUCCESS;
  VkPipeline bound_ = VK_NULL_HANDLE;
  std::chrono::steady_clock::time_point last_submission_;
};

}  // namespace kiln::runtime::vulkan
