#include <kiln/ir/function.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/client/settings.hpp"
#include "runtime/devices/common/arguments.hpp"
#include "runtime/devices/common/flusher.hpp"
#include "runtime/devices/common/fma_probe.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/devices/vulkan/facts.hpp"
#include "runtime/devices/webgpu/kernel.hpp"
#include "runtime/devices/webgpu/plane_probe.hpp"
#include "runtime/devices/webgpu/transfers.hpp"

namespace kiln::runtime::webgpu {
namespace {

// A binding must hold at least one element, and the largest has this many bytes.
constexpr u64 kGranule = 16;

// Dropped buffers live until their launches end. Past this, waiting for those beats growing.
constexpr u64 kMaxDroppedBytes = u64{64} << 20;

// wgpu runs on Vulkan, but passes on less than Vulkan tells.
std::optional<VulkanFacts> ask_vulkan([[maybe_unused]] const Adapter& adapter) {
#ifdef KILN_HAS_VULKAN
  return ask_vulkan_about(adapter.vendor, adapter.model);
#else
  return {};
#endif
}

GpuSize size_of(const Adapter& adapter, const std::optional<VulkanFacts>& facts) {
  if (facts) return facts->size;
  if (adapter.type == WGPUAdapterType_CPU) return {.kind = GpuSize::Kind::software};
  return {.kind = adapter.type == WGPUAdapterType_DiscreteGPU ? GpuSize::Kind::discrete : GpuSize::Kind::integrated};
}

u32 choose_plane_dim(u32 widest, u32 wanted) {
  const u32 most = std::max(widest, 4U);
  if (wanted == 0) return most;
  if (wanted < 4 || wanted > most || !std::has_single_bit(wanted))
    throw Error(fmt::format("its planes have from 4 to {} units, not {}", most, wanted));
  return wanted;
}

DeviceProperties describe(const Context& gpu, const GpuSize& size, u32 index, u32 plane_dim) {
  const WGPULimits& limits = gpu.limits;
  codegen::Target target = gpu.target;
  target.plane_dim = plane_dim;
  const u64 largest = std::min({limits.maxBufferSize, limits.maxStorageBufferBindingSize, u64{UINT32_MAX}});
  return {.name = "webgpu",
          .description = gpu.adapter.description,
          .index = index,
          .compute_units = size.compute_units(),
          .max_buffer_bytes = largest / kGranule * kGranule,
          .target = std::move(target)};
}

// Each allocation is a buffer of its own. Pieces of one could not be bound for reading and for writing at once, and
// wgpu has a pool below.
class WebGpuDevice final : public Device {
 public:
  WebGpuDevice(std::shared_ptr<const Context> gpu, const GpuSize& size, u32 index, u32 plane_dim)
      : Device(describe(*gpu, size, index, plane_dim),
               {gpu->limits.maxComputeWorkgroupsPerDimension, gpu->limits.maxComputeWorkgroupsPerDimension,
                gpu->limits.maxComputeWorkgroupsPerDimension}),
        gpu_(std::move(gpu)),
        size_(size),
        queue_(*gpu_) {}

  std::shared_ptr<Allocation> allocate(u64 bytes, bool /*zeroed*/, DeviceStream* /*stream*/) override {
    const u64 size = (std::max<u64>(bytes, 1) + kGranule - 1) / kGranule * kGranule;
    const std::scoped_lock lock(mutex_);
    if (usage_.reserved - usage_.used > kMaxDroppedBytes) finish();
    Owned<WGPUBuffer> buffer = try_to_create(size);
    if (!buffer) {
      finish();
      buffer = try_to_create(size);
    }
    if (!buffer) return nullptr;
    usage_.used += size;
    usage_.reserved += size;
    usage_.peak = std::max(usage_.peak, usage_.used);
    // WebGPU has no addresses, but the runtime finds overlap and alignment by them.
    const u64 address =
        std::exchange(next_address_, next_address_ + ((size / Allocation::kAlignment) + 1) * Allocation::kAlignment);
    return std::make_shared<Storage>(shared_from_this(), *this, address, std::move(buffer), bytes, size);
  }

  MemoryPool::Usage memory_usage() override {
    const std::scoped_lock lock(mutex_);
    return usage_;
  }

  std::optional<LocalRoom> local_room(u64 /*unit_bytes*/, u64 cube_units) override {
    return size_.local_room(cube_units);
  }

  void release_memory() override {
    const std::scoped_lock lock(mutex_);
    finish();
  }

  void write(const Memory& to, std::span<const std::byte> from) override {
    encode(0, [&] { write_bytes(queue_, place_of(to), from, to.offset + from.size() == Storage::of(to).bytes); });
  }

  void read(const Memory& from, std::span<std::byte> to) override {
    const std::scoped_lock lock(mutex_);
    read_bytes(queue_, place_of(from), to);
  }

  Compilation compile(const ir::Function& function, const Specialisation& specialisation) override {
    const bool has_floats =
        std::ranges::any_of(function.nodes, [](const ir::Node& node) { return node.type.is_float(); });
    return compile(function, specialisation, !has_floats || is_fma_fused());
  }

  [[nodiscard]] std::string compiler_identity() const override {
    return fmt::format("{} {} {}", gpu_->identity, properties().description, properties().plane_dim);
  }

  [[nodiscard]] std::string binary_of(Compilation& compilation) const override {
    return static_cast<const Kernel&>(*compilation.kernel).recipe().binary();
  }

  std::shared_ptr<const DeviceKernel> restore(std::string_view binary) override {
    return std::make_shared<Kernel>(gpu_, Kernel::Recipe(binary));
  }

  void launch(const std::shared_ptr<const DeviceKernel>& compiled, const Dispatch& dispatch) override {
    const auto& kernel = static_cast<const Kernel&>(*compiled);
    cut_loops_.launch(kernel.cut_loop_errors(), dispatch, [&](const Dispatch& complete) { enqueue(kernel, complete); });
  }

  void copy(const AnyBuffer& from, const AnyBuffer& to) override {
    encode(0, [&] { copy_bytes(*gpu_, queue_, place_of(from.memory), place_of(to.memory), from.bytes()); });
  }

  void clear(const AnyBuffer& buffer) override {
    encode(0, [&] { queue_.clear(place_of(buffer.memory), (buffer.bytes() + 3) / 4 * 4); });
  }

  void sync() override {
    std::unique_lock lock(mutex_);
    finish();
    lock.unlock();
    cut_loops_.check();
  }

 private:
  struct Storage final : Allocation {
    Storage(std::shared_ptr<const Device> device, WebGpuDevice& its_device, u64 own_address,
            Owned<WGPUBuffer> own_buffer, u64 wanted, u64 taken)
        : Allocation(std::move(device), own_address),
          owner(&its_device),
          buffer(std::move(own_buffer)),
          bytes(wanted),
          size(taken) {}

    ~Storage() override {
      const std::scoped_lock lock(owner->mutex_);
      owner->usage_.used -= size;
    }

    static const Storage& of(const Memory& memory) { return static_cast<const Storage&>(*memory.allocation); }

    WebGpuDevice* owner;
    Owned<WGPUBuffer> buffer;
    u64 bytes;
    u64 size;  // With padding.
  };

  static Place place_of(const Memory& memory) { return {Storage::of(memory).buffer.get(), memory.offset}; }

  // It adds nothing to the usage, and needs no address, since the runtime never sees it.
  std::shared_ptr<Allocation> allocate_apart(std::shared_ptr<const Device> device, u64 bytes) {
    Owned<WGPUBuffer> buffer = try_to_create(bytes);
    if (!buffer) return nullptr;
    return std::make_shared<Storage>(std::move(device), *this, 0, std::move(buffer), bytes, 0);
  }

  void enqueue(const Kernel& kernel, const Dispatch& dispatch) {
    const Pipeline& pipeline = kernel.pipeline_for(dispatch);
    const auto memory_of = [&](u32 parameter) -> const Memory& {
      return dispatch.buffers[dispatch.slots[parameter].value];
    };
    detail::InlineVector<WGPUBuffer, 32> buffers;
    for (const auto& binding : pipeline.interface.bindings)
      buffers.push_back(place_of(memory_of(binding.parameter)).buffer);
    const CubeCount count = dispatch.cube_count;
    encode(kernel.recipe().cube_units * count.x * count.y * count.z, [&] {
      pack_arguments(pipeline.interface.arguments, dispatch, queue_.arguments_for(pipeline),
                     [](const Memory& memory, ir::Type type) { return memory.offset / type.scalar_bytes(); });
      queue_.launch(pipeline, buffers.span(), count);
    });
  }

  [[nodiscard]] Owned<WGPUBuffer> try_to_create(u64 size) const try {
    return gpu_->create_buffer(size, WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst);
  } catch (const OutOfMemory&) {
    return {};
  }

  void finish() {
    queue_.wait();
    usage_.reserved = usage_.used;
  }

  template <class Action>
  void encode(u64 units, const Action& action) {
    const std::scoped_lock lock(mutex_);
    action();
    queue_.submit_if_due(units);
    flusher_.wake();
  }

  Compilation compile(const ir::Function& function, const Specialisation& specialisation, bool trusts_fma) {
    const auto kernel = std::make_shared<Kernel>(
        gpu_, Kernel::Recipe(*gpu_, function, specialisation, properties().plane_dim, trusts_fma));
    return {kernel, kernel->recipe().source, WgslCompiler::kExtension};
  }

  bool is_fma_fused() {
    const std::scoped_lock lock(probe_mutex_);
    if (!fuses_fma_) {
      fuses_fma_ = fuses_fma(*this, properties().has_f64,
                             [this](const ir::Function& probe) { return compile(probe, {}, true); });
    }
    return *fuses_fma_;
  }

  std::shared_ptr<const Context> gpu_;
  GpuSize size_;
  std::mutex probe_mutex_;
  std::optional<bool> fuses_fma_;
  std::mutex mutex_;
  MemoryPool::Usage usage_;
  u64 next_address_ = Allocation::kAlignment;
  Queue queue_;
  Flusher<Queue> flusher_{queue_, mutex_};
  CutLoops cut_loops_{*this, [this](std::shared_ptr<const Device> device, u64 bytes) {
                        return allocate_apart(std::move(device), bytes);
                      }};
};

Inventory count_devices() { return {static_cast<u32>(Instance().adapters.size())}; }

DeviceProperties describe_device(u32 index, const ClientOptions& options) {
  Context gpu(index);
  const std::optional<VulkanFacts> facts = ask_vulkan(gpu.adapter);
  // Without Vulkan's answer, only a running shader can tell the size of a subgroup.
  if (!facts) gpu.open();
  const u32 widest = facts ? widest_plane_in(gpu, facts->narrowest_subgroup) : find_widest_plane(gpu);
  return describe(gpu, size_of(gpu.adapter, facts), index, choose_plane_dim(widest, options.plane_dim));
}

std::shared_ptr<Device> open_device(u32 index, const ClientOptions& options) {
  const auto gpu = std::make_shared<Context>(index);
  if (gpu->adapter.type != WGPUAdapterType_CPU) gpu->keep();
  const GpuSize size = size_of(gpu->adapter, ask_vulkan(gpu->adapter));
  gpu->open();
  const u32 widest = find_widest_plane(*gpu);
  gpu->target.features.subgroups = widest != 0;
  return std::make_shared<WebGpuDevice>(gpu, size, index, choose_plane_dim(widest, options.plane_dim));
}

constexpr std::array kKinds{DeviceKind{"webgpu", open_device, count_devices, describe_device, false}};

}  // namespace

extern constexpr std::span<const DeviceKind> kDeviceKinds = kKinds;

}  // namespace kiln::runtime::webgpu
