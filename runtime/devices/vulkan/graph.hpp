#pragma once

#include "runtime/devices/vulkan/objects.hpp"
#include "runtime/devices/vulkan/queue.hpp"

namespace kiln::runtime::vulkan {

// A secondary command buffer that is recorded once. To the queue, a replay is one command that touches all its buffers.
class Graph final : public DeviceGraph {
 public:
  Graph(std::shared_ptr<Keeper> keeper, const Context& vk, VkPipelineLayout layout, std::vector<Command> all);
  ~Graph() override;

  // The caller holds the queue's lock.
  void replay(Queue& queue) const;

 private:
  class Secondary;  // NOLINT(*-virtual-class-destructor): it is final.

  std::shared_ptr<Keeper> keeper_;
  std::shared_ptr<Secondary> secondary_;
  u64 units_ = 0;
  mutable u64 batch_ = 0;
};

}  // namespace kiln::runtime::vulkan
