#include "runtime/devices/vulkan/graph.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/devices/vulkan/encoder.hpp"

namespace kiln::runtime::vulkan {
namespace {

const Kernel* kernel_of(const Command& command) { return static_cast<const Kernel*>(command.kernel.get()); }

u64 staged_bytes(u64 bytes) {
  return (bytes + Recorder::kStagingAlignment - 1) / Recorder::kStagingAlignment * Recorder::kStagingAlignment;
}

}  // namespace

class Graph::Secondary final : public Recorder {
 public:
  Secondary(const Context& vk, u64 argument_bytes) : Recorder(vk) {
    if (argument_bytes > 0) {
      arguments_ = Block::allocate(vk, argument_bytes, Placement::host);
      if (!arguments_) throw OutOfMemory(vk.name + " has no memory left for a graph's arguments");
    }
    const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .queueFamilyIndex = vk.adapter.queue_family.value()};
    pool_ = create<decltype(pool_)>(vk, vk.vkCreateCommandPool, pool, "vkCreateCommandPool");
    const VkCommandBufferAllocateInfo buffer{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                             .commandPool = pool_.get(),
                                             .level = VK_COMMAND_BUFFER_LEVEL_SECONDARY,
                                             .commandBufferCount = 1};
    vk.check(vk.vkAllocateCommandBuffers(vk.device, &buffer, &commands_), "vkAllocateCommandBuffers");
    const VkCommandBufferInheritanceInfo nothing{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                         .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
                                         .pInheritanceInfo = &nothing};
    vk.check(vk.vkBeginCommandBuffer(commands_, &begin), "vkBeginCommandBuffer");
  }

  // Conflicts within the graph are found on usages of its own. The allocations' are the queue's.
  VkCommandBuffer record(std::span<const Touch> touches) override {
    std::vector<Touch> inner;
    for (const Touch& touch : touches) {
      inner.push_back({&usages_[touch.usage], touch.begin, touch.end, touch.writes});
      const auto [place, is_new] = places_.try_emplace({touch.usage, touch.writes}, touches_.size());
      Touch& whole = is_new ? touches_.emplace_back(touch) : touches_[place->second];
      whole = {touch.usage, std::min(whole.begin, touch.begin), std::max(whole.end, touch.end), touch.writes};
    }
    order(commands_, inner);
    return commands_;
  }

  Staged stage(u64 bytes) override {
    const u64 offset = std::exchange(staged_, staged_ + staged_bytes(bytes));
    return {arguments_->mapped() + offset, arguments_->buffer(), offset, arguments_->address() + offset};
  }

  void end() const { context().check(context().vkEndCommandBuffer(commands_), "vkEndCommandBuffer"); }

  void execute_on(Queue& queue) const {
    context().vkCmdExecuteCommands(queue.record(touches_), 1, &commands_);
    queue.forget_binding();
  }

 private:
  std::unique_ptr<Block> arguments_;
  u64 staged_ = 0;
  Owned<VkCommandPool, &Context::vkDestroyCommandPool> pool_;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  std::map<const Usage*, Usage> usages_;
  std::vector<Touch> touches_;
  std::map<std::pair<const Usage*, bool>, std::size_t> places_;  // In `touches_`.
};

Graph::Graph(std::shared_ptr<Keeper> keeper, const Context& vk, VkPipelineLayout layout, std::vector<Command> all)
    : DeviceGraph(std::move(all)), keeper_(std::move(keeper)) {
  u64 argument_bytes = 0;
  for (const Command& command : commands()) {
    if (const Kernel* kernel = kernel_of(command); kernel != nullptr && kernel->spills)
      argument_bytes += staged_bytes(kernel->arguments.bytes);
  }
  secondary_ = std::make_shared<Secondary>(vk, argument_bytes);
  Encoder encoder(vk, layout, *secondary_);
  issue(encoder);
  secondary_->end();
  units_ = encoder.units();
}

Graph::~Graph() { keeper_->retire({batch_, {}, std::move(secondary_)}); }

void Graph::replay(Queue& queue) const {
  secondary_->execute_on(queue);
  batch_ = queue.last_batch();
  for (const Command& command : commands()) {
    if (const Kernel* kernel = kernel_of(command)) kernel->batch = batch_;
  }
  queue.submit_if_due(units_);
}

}  // namespace kiln::runtime::vulkan
