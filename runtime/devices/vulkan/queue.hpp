#pragma once

#include <array>
#include <chrono>
#include <mutex>
#include <shared_mutex>

#include "runtime/devices/vulkan/recorder.hpp"

namespace kiln::runtime::vulkan {

// Records commands into batches and submits them in order. Batches are numbered from 1. The caller serialises calls.
class Queue final : public Recorder {
 public:
  static constexpr std::chrono::microseconds kSubmissionInterval{500};  // The least, for short batches.
  static constexpr u64 kMaxStagedBytes = u64{8} << 20;

  explicit Queue(const Context& vk);
  ~Queue();

  VkCommandBuffer record(std::span<const Touch> touches) override;

  // It stays as it is until a later call of this.
  Staged stage(u64 bytes) override;

  // Submits the open batch if it is long, or if the device has run dry. `units` were in the last command.
  void submit_if_due(u64 units);

  [[nodiscard]] bool is_open() const { return is_open_; }
  [[nodiscard]] u64 last_batch() const { return submitted_ + (is_open_ ? 1 : 0); }
  bool has_finished(u64 batch);
  void wait(u64 batch);

  // The same, but other threads may have the caller's lock meanwhile.
  void wait(u64 batch, std::unique_lock<std::mutex>& lock);

 private:
  struct Batch {
    VkCommandBuffer commands = VK_NULL_HANDLE;
    Owned<VkFence, &Context::vkDestroyFence> fence;
    std::shared_mutex waiters;  // The fence is not reset under them.
  };

  Batch& slot(u64 batch) { return batches_[batch % batches_.size()]; }
  void open();
  void submit();
  void check(VkResult result, std::string_view call);

  VkQueue queue_ = VK_NULL_HANDLE;
  std::unique_ptr<Block> staging_;
  Owned<VkCommandPool, &Context::vkDestroyCommandPool> pool_;
  std::array<Batch, 64> batches_;
  u64 staged_bytes_ = 0;
  std::array<u64, 2> staging_users_{};  // The last batch that uses each half.
  u64 submitted_ = 0;
  u64 finished_ = 0;
  u64 units_ = 0;
  u32 commands_ = 0;
  bool is_open_ = false;
  VkResult failure_ = VK_SUCCESS;
  std::chrono::steady_clock::time_point last_submission_;
};

}  // namespace kiln::runtime::vulkan
