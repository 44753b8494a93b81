
#include <kiln/ir/function.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <deque>
#include <mutex>

#include "codegen/targets/spirv/compiler.hpp"
#include "runtime/cache/binary.hpp"
#include "runtime/client/settings.hpp"
#include "runtime/devices/common/flusher.hpp"
#include "runtime/devices/common/fma_probe.hpp"
#include "runtime/devices/common/graphics_drivers.hpp"
#include "runtime/devices/common/kept_instance.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/devices/vulkan/encoder.hpp"
#include "runtime/devices/vulkan/graph.hpp"
#include "support/environment.hpp"

namespace kiln::runtime::vulkan {
namespace {

u32 choose_plane_dim(const Adapter& adapter, u32 wanted) {
  const u32 usual = adapter.v11.subgroupSize;
  const bool can_choose = adapter.can_choose_plane_dim();
  const u32 least = can_choose ? adapter.v13.minSubgroupSize : usual;
  const u32 most = can_choose ? adapter.v13.maxSubgroupSize : usual;
  if (wanted == 0) return std::clamp(usual, 4U, 64U);
  if (wanted < least || wanted > most || !std::has_single_bit(wanted)) {
    throw Error(fmt::format("its planes have from {} to {} units, not {}", least, most, wanted));
  }
  return wanted;
}

DeviceProperties describe(const Adapter& adapter, u32 index, u32 plane_dim) {
  const u64 largest =
      std::min({adapter.size.memory_bytes, adapter.v11.maxMemoryAllocationSize, adapter.v13.maxBufferSize});
  return {
      .name = "vulkan",
      .description = fmt::format("{}, {} {}", std::string_view(adapter.core.deviceName),
                                 std::string_view(adapter.v12.driverName), std::string_view(adapter.v12.driverInfo)),
      .index = index,
      .compute_units = adapter.size.compute_units(),
      .max_buffer_bytes = largest / MemoryPool::kAlignment * MemoryPool::kAlignment,
      .target = adapter.target(plane_dim)};
}

// Keeps memory that is no part of the pool, for as long as the device lasts.
struct LastingBlock final : Keeper {
  void retire(Retired /*dropped*/) override {}

  std::unique_ptr<Block> block;
};

class VulkanDevice final : public Device, public Keeper {
 public:
  VulkanDevice(std::shared_ptr<const Instance> instance, const Adapter& adapter, u32 index, u32 plane_dim)
      : Device(describe(adapter, index, plane_dim),
               {adapter.core.limits.maxComputeWorkGroupCount[0], adapter.core.limits.maxComputeWorkGroupCount[1],
                adapter.core.limits.maxComputeWorkGroupCount[2]}),
        vk_(std::move(instance), adapter),
        pool_([this, placement =
                         support::environment("KILN_VULKAN_STAGING").empty() ? Placement::device : Placement::unmapped](
                  u64 bytes) { return Block::allocate(vk_, bytes, placement); },
              properties().max_buffer_bytes / 4),
        queue_(vk_) {
    const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, adapter.push_constant_bytes()};
    const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .pushConstantRangeCount = 1,
                                          .pPushConstantRanges = &range};
    layout_ = create<decltype(layout_)>(vk_, vk_.vkCreatePipelineLayout, info, "vkCreatePipelineLayout");
  }

  std::shared_ptr<Allocation> allocate(u64 bytes, bool zeroed, DeviceStream* /*stream*/) override {
    const std::optional<MemoryPool::Piece> piece = take(bytes);
    if (!piece) return nullptr;
    const auto storage = std::make_shared<Storage>(shared_from_this(), *this, *piece);
    if (zeroed && storage->block().mapped() != nullptr) {
      std::memset(storage->block().mapped() + piece->offset, 0, bytes);
    } else if (zeroed && bytes > 0) {
      clear({{storage, 0, bytes}, ir::Scalar::u8});
    }
    return storage;
  }

  MemoryPool::Usage memory_usage() override {
    const std::scoped_lock lock(mutex_);
    collect();
    return pool_.usage();
  }

  std::optional<LocalRoom> local_room(u64 /*unit_bytes*/, u64 cube_units) override {
    return vk_.adapter.size.local_room(cube_units);
  }

  void release_memory() override {
    const std::scoped_lock lock(mutex_);
    pool_.free_empty_blocks();
  }

  void write(const Memory& to, std::span<const std::byte> from) override {
    transfer(to, from.size(), true,
             [&](std::byte* host, u64 done, u64 bytes) { std::memcpy(host, &from[done], bytes); });
  }

  void read(const Memory& from, std::span<std::byte> to) override {
    transfer(from, to.size(), false,
             [&](const std::byte* host, u64 done, u64 bytes) { std::memcpy(&to[done], host, bytes); });
  }

  Compilation compile(const ir::Function& function, const Specialisation& specialisation) override {
    const bool has_floats =
        std::ranges::any_of(function.nodes, [](const ir::Node& node) { return node.type.is_float(); });
    return compile(function, specialisation, !has_floats || is_fma_fused());
  }

  // The driver's identity settles the features, and whether its `fma` is fused.
  [[nodiscard]] std::string compiler_identity() const override {
    const VkPhysicalDeviceProperties& core = vk_.adapter.core;
    return fmt::format("{} {} {} {} {:02x} {}", properties().description, core.vendorID, core.deviceID,
                       core.driverVersion, fmt::join(core.pipelineCacheUUID, ""), properties().plane_dim);
  }

  std::shared_ptr<const DeviceKernel> restore(std::string_view binary) override {
    codegen::SpirvModule module;
    u64 cube_units = 0;
    std::string compiled;
    unpack_binary(binary, module.words, module.arguments.fields, module.arguments.bytes, module.spills_arguments,
                  module.uses_planes, module.cut_loop_errors, cube_units, compiled);
    return load(module, cube_units, compiled);
  }

  void launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) override {
    const auto& own = static_cast<const Kernel&>(*kernel);
    cut_loops_.launch(own.cut_loop_errors, dispatch, [&](const Dispatch& complete) {
      encode([&](Encoder& encoder) {
        encoder.launch(kernel, complete);
        own.batch = queue_.last_batch();
      });
    });
  }

  void copy(const AnyBuffer& from, const AnyBuffer& to) override {
    encode([&](Encoder& encoder) { encoder.copy(from, to); });
  }

  void clear(const AnyBuffer& buffer) override {
    encode([&](Encoder& encoder) { encoder.clear(buffer); });
  }

  std::shared_ptr<const DeviceGraph> create_graph(std::vector<Command> commands) override {
    // A launch whose loops are watched has a new argument at each replay, so it cannot be recorded once.
    const auto is_watched = [](const Command& command) {
      return command.kernel && static_cast<const Kernel&>(*command.kernel).cut_loop_errors;
    };
    if (std::ranges::any_of(commands, is_watched)) return Device::create_graph(std::move(commands));
    return std::make_shared<Graph>(keeper(), vk_, layout_.get(), std::move(commands));
  }

  void replay(const std::shared_ptr<const DeviceGraph>& graph) override {
    if (const auto* recorded = dynamic_cast<const Graph*>(graph.get())) {
      encode([&](Encoder& /*encoder*/) { recorded->replay(queue_); });
    } else {
      Device::replay(graph);
    }
  }

  void sync() override {
    std::unique_lock lock(mutex_);
    queue_.wait(queue_.last_batch(), lock);
    collect();
    lock.unlock();
    cut_loops_.check();
  }

  Seconds time(const std::function<void()>& work) override {
    const u32 bits = vk_.adapter.timestamp_bits;
    if (bits == 0) return Device::time(work);
    const VkQueryPoolCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2};
    const auto queries =
        create<Owned<VkQueryPool, &Context::vkDestroyQueryPool>>(vk_, vk_.vkCreateQueryPool, info, "vkCreateQueryPool");
    const auto stamp = [&](u32 query) {
      const std::scoped_lock lock(mutex_);
      VkCommandBuffer commands = queue_.record({});
      vk_.vkCmdResetQueryPool(commands, queries.get(), query, 1);
      vk_.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries.get(), query);
    };
    sync();
    stamp(0);
    try {
      work();
    } catch (...) {
      sync();  // The queries must outlive their commands.
      throw;
    }
    stamp(1);
    sync();
    std::array<u64, 2> ticks{};
    vk_.check(vk_.vkGetQueryPoolResults(vk_.device, queries.get(), 0, 2, sizeof ticks, ticks.data(), sizeof(u64),
                                        VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
              "vkGetQueryPoolResults");
    const u64 elapsed = (ticks[1] - ticks[0]) & (~u64{0} >> (64 - bits));
    return Seconds(static_cast<double>(elapsed) * vk_.adapter.core.limits.timestampPeriod * 1e-9);
  }

  using Device::load;

 private:
  std::shared_ptr<Keeper> keeper() { return {shared_from_this(), this}; }

  std::shared_ptr<Allocation> allocate_apart(std::shared_ptr<const Device> device, u64 bytes) {
    apart_.block = Block::allocate(vk_, bytes, Placement::host);
    if (!apart_.block) return nullptr;
    std::memset(apart_.block->mapped(), 0, bytes);
    return std::make_shared<Storage>(std::move(device), apart_, MemoryPool::Piece{apart_.block.get(), 0, bytes});
  }

  template <class Action>
  void encode(const Action& action) {
    const std::scoped_lock lock(mutex_);
    Encoder encoder(vk_, layout_.get(), queue_);
    action(encoder);
    queue_.submit_if_due(encoder.units());
    flusher_.wake();
  }

  std::shared_ptr<const DeviceKernel> load(const codegen::SpirvModule& module, u64 cube_units, std::string& compiled) {
    const u32 width = properties().plane_dim;
    const Planes planes{module.uses_planes ? width : 0, static_cast<u32>((cube_units + width - 1) / width)};
    const auto kernel = std::make_shared<Kernel>(keeper());
    kernel->pipeline = create_pipeline(vk_, module.words, layout_.get(), planes, compiled);
    kernel->arguments = module.arguments;
    kernel->spills = module.spills_arguments;
    kernel->cube_units = cube_units;
    kernel->cut_loop_errors = share_cut_loop_errors(module.cut_loop_errors);
    return kernel;
  }

  Compilation compile(const ir::Function& function, const Specialisation& specialisation, bool trusts_fma) {
    codegen::Target target = properties().target;
    target.workarounds.rounds_fma_twice = !trusts_fma;
    auto compiled = codegen::spirv::compile_module(function, target, compile_options(specialisation));
    const codegen::SpirvModule& module = compiled.repr;
    const u64 cube_units = function.cube_dim.units();
    std::string by_driver;
    std::shared_ptr<const DeviceKernel> kernel = load(module, cube_units, by_driver);
    return {std::move(kernel), std::move(compiled.source), SpirvCompiler::kExtension,
            pack_binary(module.words, module.arguments.fields, module.arguments.bytes, module.spills_arguments,
                        module.uses_planes, module.cut_loop_errors, cube_units, by_driver)};
  }

  bool is_fma_fused() {
    const std::scoped_lock lock(probe_mutex_);
    if (!fuses_fma_) {
      const codegen::Features& has = vk_.adapter.features;
      fuses_fma_ = fuses_fma(*this, has.float64 && has.int64,
                             [this](const ir::Function& probe) { return compile(probe, {}, true); });
    }
    return *fuses_fma_;
  }

  void retire(Retired dropped) override {
    const std::scoped_lock lock(mutex_);
    if (queue_.has_finished(dropped.batch)) {
      retired_.push_front(std::move(dropped));
    } else {
      retired_.push_back(std::move(dropped));
    }
    collect();
  }

  void collect() {
    for (; !retired_.empty() && queue_.has_finished(retired_.front().batch); retired_.pop_front()) {
      if (retired_.front().piece.block != nullptr) pool_.release(retired_.front().piece);
    }
  }

  std::optional<MemoryPool::Piece> take(u64 bytes) {
    const std::scoped_lock lock(mutex_);
    collect();
    if (const auto piece = pool_.reuse(bytes)) return piece;
    // Waiting for dropped buffers beats growing for as long as the host runs ahead.
    if (!retired_.empty()) {
      queue_.wait(queue_.last_batch());
      collect();
      if (const auto piece = pool_.reuse(bytes)) return piece;
    }
    return pool_.grow(bytes);
  }

  // `copy(host, done, bytes)` moves one stretch, to or from mapped memory.
  template <class Copy>
  void transfer(const Memory& memory, u64 total, bool writes, const Copy& copy) {
    const Storage& storage = Storage::of(memory);
    const u64 start = storage.piece.offset + memory.offset;
    std::unique_lock lock(mutex_);
    if (storage.block().mapped() != nullptr) {
      queue_.wait(storage.usage.batch, lock);
      lock.unlock();
      if (total > 0) copy(storage.block().mapped() + start, 0, total);
      return;
    }
    for (u64 done = 0; done < total; done += Queue::kMaxStagedBytes) {
      const u64 bytes = std::min(total - done, Queue::kMaxStagedBytes);
      const Queue::Staged staged = queue_.stage(bytes);
      const std::array touches{Touch{&storage.usage, memory.offset + done, memory.offset + done + bytes, writes}};
      if (writes) {
        const VkBufferCopy region{staged.offset, start + done, bytes};
        copy(staged.data, done, bytes);
        vk_.vkCmdCopyBuffer(queue_.record(touches), staged.buffer, storage.block().buffer(), 1, &region);
      } else {
        const VkBufferCopy region{start + done, staged.offset, bytes};
        vk_.vkCmdCopyBuffer(queue_.record(touches), storage.block().buffer(), staged.buffer, 1, &region);
        queue_.wait(queue_.last_batch());
        copy(staged.data, done, bytes);
      }
    }
  }

  Context vk_;
  std::mutex probe_mutex_;
  std::optional<bool> fuses_fma_;
  PipelineLayout layout_;
  std::mutex mutex_;
  MemoryPool pool_;
  std::deque<Retired> retired_;
  LastingBlock apart_;  // For `cut_loops_`.
  Queue queue_;         // It waits for the device before what is above it is destroyed.
  Flusher<Queue> flusher_{queue_, mutex_};
  CutLoops cut_loops_{*this, [this](std::shared_ptr<const Device> device, u64 bytes) {
                        return allocate_apart(std::move(device), bytes);
                      }};
};

Inventory count_devices() {
  const std::vector<Adapter> adapters = find_adapters(*get_instance());
  return {static_cast<u32>(adapters.size()), adapters[0].core.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU};
}

DeviceProperties describe_device(u32 index, const ClientOptions& options) {
  const Adapter adapter = find_adapters(*get_instance()).at(index);
  return describe(adapter, index, choose_plane_dim(adapter, options.plane_dim));
}

std::shared_ptr<Device> open_device(u32 index, const ClientOptions& options) {
  const std::shared_ptr<const Instance> instance = get_instance();
  const Adapter adapter = find_adapters(*instance).at(index);
  if (adapter.core.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU) KeptInstance<const Instance>::keep(instance);
  return std::make_shared<VulkanDevice>(instance, adapter, index, choose_plane_dim(adapter, options.plane_dim));
}

constexpr std::array kKinds{DeviceKind{"vulkan", open_device, count_devices, describe_device}};

}  // namespace

extern constexpr std::span<const DeviceKind> kDeviceKinds = kKinds;

}  // namespace kiln::runtime::vulkan
