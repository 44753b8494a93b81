// Runs the shaders of `glsl/` on a Vulkan device, with their buffers bound in the usual way. It borrows kiln's
// plumbing.

#include <kiln/support/error.hpp>

#include <bit>
#include <cstring>
#include <map>

#include "benchmarks/runner.hpp"
#include "runtime/devices/vulkan/pipeline.hpp"
#include "runtime/devices/vulkan/queue.hpp"

namespace kiln::benchmarks {
namespace {

using namespace runtime::vulkan;  // NOLINT(*-using-namespace)

const std::map<std::string, std::vector<u32>> kShaders{
#include "glsl_shaders.inc"
};

// NOLINTNEXTLINE(*-macro-parentheses): a function that kiln itself has no use for.
#define DEVICE_CALL(name, ...) reinterpret_cast<PFN_##name>(find_(vk_->device, #name))(__VA_ARGS__)

class GlslJob : public Job {
 public:
  GlslJob(const Context& vk, PFN_vkGetDeviceProcAddr find, const Problem& problem)
      : vk_(&vk), find_(find), count_(problem.cube_count), queue_(vk) {
    for (const Argument& argument : problem.arguments) std::visit([&](const auto& value) { add(value); }, argument);
    bind_buffers();
    compile(kShaders.at(problem.kernel));
  }
  GlslJob(const GlslJob&) = delete;
  GlslJob& operator=(const GlslJob&) = delete;

  ~GlslJob() override {
    vk_->vkDeviceWaitIdle(vk_->device);
    DEVICE_CALL(vkDestroyDescriptorPool, vk_->device, pool_, nullptr);
    DEVICE_CALL(vkDestroyDescriptorSetLayout, vk_->device, set_layout_, nullptr);
  }

  void launch() override {
    VkCommandBuffer commands = after_the_last();
    queue_.bind(commands, pipeline_.get());
    DEVICE_CALL(vkCmdBindDescriptorSets, commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_.get(), 0, 1, &set_, 0,
                nullptr);
    vk_->vkCmdPushConstants(commands, layout_.get(), VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof scalars_, scalars_.data());
    vk_->vkCmdDispatch(commands, count_[0], count_[1], 1);
    queue_.submit_if_due(u64{count_[0]} * count_[1] * 256);
  }

  void wait() override { queue_.wait(queue_.last_batch()); }

  void read(std::size_t index, Argument& contents) override {
    auto& values = std::get<Floats>(contents);
    const VkBufferCopy whole{0, 0, values.size() * sizeof(float)};
    const std::unique_ptr<Block> host = allocate(whole.size, Placement::host);
    vk_->vkCmdCopyBuffer(after_the_last(), buffers_[index]->buffer(), host->buffer(), 1, &whole);
    wait();
    std::memcpy(values.data(), host->mapped(), whole.size);
  }

 private:
  VkCommandBuffer after_the_last() { return queue_.record(std::array{Touch{&usage_, 0, 1, true}}); }

  std::unique_ptr<Block> allocate(u64 bytes, Placement placement) {
    std::unique_ptr<Block> block = Block::allocate(*vk_, bytes, placement);
    if (!block) throw Error(vk_->name + " is out of memory");
    return block;
  }

  template <class T>
  void add(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      scalars_.at(scalar_count_++) = std::bit_cast<u32>(value);
    } else {
      const VkBufferCopy whole{0, 0, value.size() * sizeof value[0]};
      const std::unique_ptr<Block> host = allocate(whole.size, Placement::host);
      std::memcpy(host->mapped(), value.data(), whole.size);
      buffers_.push_back(allocate(whole.size, Placement::device));
      vk_->vkCmdCopyBuffer(after_the_last(), host->buffer(), buffers_.back()->buffer(), 1, &whole);
      queue_.wait(queue_.last_batch());
    }
  }

  void bind_buffers() {
    constexpr VkDescriptorType kType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    const auto count = static_cast<u32>(buffers_.size());
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    std::vector<VkDescriptorBufferInfo> ranges;
    for (u32 index = 0; index < count; ++index) {
      bindings.push_back({index, kType, 1, VK_SHADER_STAGE_COMPUTE_BIT});
      ranges.push_back({buffers_[index]->buffer(), 0, VK_WHOLE_SIZE});
    }
    const VkDescriptorSetLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                 .bindingCount = count,
                                                 .pBindings = bindings.data()};
    check(DEVICE_CALL(vkCreateDescriptorSetLayout, vk_->device, &layout, nullptr, &set_layout_), "the set's layout");
    const VkDescriptorPoolSize size{kType, count};
    const VkDescriptorPoolCreateInfo pool{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size};
    check(DEVICE_CALL(vkCreateDescriptorPool, vk_->device, &pool, nullptr, &pool_), "the descriptor pool");
    const VkDescriptorSetAllocateInfo set{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                          .descriptorPool = pool_,
                                          .descriptorSetCount = 1,
                                          .pSetLayouts = &set_layout_};
    check(DEVICE_CALL(vkAllocateDescriptorSets, vk_->device, &set, &set_), "the descriptor set");
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = set_,
                                     .descriptorCount = count,
                                     .descriptorType = kType,
                                     .pBufferInfo = ranges.data()};
    DEVICE_CALL(vkUpdateDescriptorSets, vk_->device, 1, &write, 0, nullptr);
  }

  void compile(std::span<const u32> words) {
    const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof scalars_};
    const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                            .setLayoutCount = 1,
                                            .pSetLayouts = &set_layout_,
                                            .pushConstantRangeCount = 1,
                                            .pPushConstantRanges = &range};
    layout_ = create<PipelineLayout>(*vk_, vk_->vkCreatePipelineLayout, layout, "vkCreatePipelineLayout");
    std::string compiled;
    pipeline_ = create_pipeline(*vk_, words, layout_.get(), {}, compiled);
  }

  const Context* vk_;
  PFN_vkGetDeviceProcAddr find_;
  std::array<u32, 2> count_;
  std::vector<std::unique_ptr<Block>> buffers_;
  std::array<u32, 2> scalars_{};
  std::size_t scalar_count_ = 0;
  VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
  VkDescriptorPool pool_ = VK_NULL_HANDLE;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
  PipelineLayout layout_;
  Pipeline pipeline_;
  Usage usage_;
  Queue queue_;
};

class GlslRunner : public Runner {
 public:
  GlslRunner(std::unique_ptr<Instance> instance, const Adapter& adapter)
      : find_(instance->vkGetDeviceProcAddr), vk_(std::move(instance), adapter) {}

  [[nodiscard]] std::string description() const override { return "glslang, on " + vk_.name; }
  [[nodiscard]] bool has(const std::string& workload) const override { return kShaders.contains(workload); }
  std::unique_ptr<Job> upload(const Problem& problem) override {
    return std::make_unique<GlslJob>(vk_, find_, problem);
  }

 private:
  PFN_vkGetDeviceProcAddr find_;
  Context vk_;
};

}  // namespace

std::unique_ptr<Runner> open_runner(const Settings& settings) {
  auto instance = std::make_unique<runtime::vulkan::Instance>();
  const auto adapter = find_adapters(*instance).at(settings.device.empty() ? 0 : std::stoul(settings.device));
  return std::make_unique<GlslRunner>(std::move(instance), adapter);
}

}  // namespace kiln::benchmarks
