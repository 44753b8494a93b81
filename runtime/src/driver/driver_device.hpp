#pragma once

#include <kiln/runtime/client.hpp>

#include <atomic>
#include <set>

#include "driver/heap.hpp"
#include "driver/module.hpp"
#include "driver/staging.hpp"
#include "dump.hpp"
#include "gpu/arguments.hpp"

namespace kiln::runtime::driver {

// The device's own work goes on the legacy default stream. Both vendors order that with every stream that is created
// without the non-blocking flag, other libraries' too.
template <class Gpu>
class DriverDevice final : public Device {
 public:
  using Api = typename Gpu::Api;

  static std::shared_ptr<Device> open(u32 index, const ClientOptions& options) {
    const auto gpu = std::make_shared<const Gpu>(index);
    DeviceProperties properties = gpu->properties();
    if (options.plane_dim != 0 && options.plane_dim != properties.plane_dim) {
      throw Error(fmt::format("its planes have {} units, not {}", properties.plane_dim, options.plane_dim));
    }
    const codegen::GpuTarget target = choose_target(*gpu, options.gpu_compiler);
    properties.matrix_shapes = matrix_shapes(target);
    const bool by_llvm = target.route == codegen::GpuRoute::nvptx || target.route == codegen::GpuRoute::amdgpu;
    properties.description +=
        fmt::format(", compiled for {} by {}", target.options.arch, by_llvm ? "LLVM" : Gpu::kVendorCompiler);
    return std::make_shared<DriverDevice>(gpu, std::move(properties), target);
  }

  DriverDevice(const std::shared_ptr<const Gpu>& gpu, DeviceProperties properties, codegen::GpuTarget target)
      : Device(std::move(properties), gpu->grid_limit()),
        gpu_(gpu),
        target_(std::move(target)),
        heap_(gpu),
        staging_(gpu) {}

  std::shared_ptr<Allocation> allocate(u64 bytes, bool zeroed) override {
    const std::optional<MemoryPool::Piece> piece = heap_.take(bytes);
    if (!piece) return nullptr;
    const auto storage = std::make_shared<Storage>(*this, *piece);
    const typename Gpu::Scope scope(*gpu_);
    if (zeroed && bytes > 0) Api::get().fill(Api::address(storage->address), 0, bytes, nullptr);
    return storage;
  }

  void write(const Memory& to, std::span<const std::byte> from) override { staging_.write(address_of(to), from); }
  void read(const Memory& from, std::span<std::byte> to) override { staging_.read(address_of(from), to); }

  Compilation compile(const ir::Function& function, const Specialisation& specialisation) override {
    codegen::GpuTarget target = target_;
    target.needs_source = Dump::is_on();
    codegen::GpuCode code = compile_for_gpu(target, function, specialisation);
    return {load(code.image.value()), std::move(code.source), language_of(target_.route).extension};
  }

  std::shared_ptr<const DeviceKernel> load(const codegen::GpuImage& image) override {
    return std::make_shared<Module<Gpu>>(gpu_, image.bytes)->kernel(image);
  }
  using Device::load;

  std::shared_ptr<const DeviceModule> load_source(const std::string& source,
                                                  const std::vector<std::string>& options) override {
    return load_binary(Gpu::compile({"source", source, options}, gpu_->vendor_target().options));
  }

  std::shared_ptr<const DeviceModule> load_binary(std::string_view image) override {
    return std::make_shared<Module<Gpu>>(gpu_, image);
  }

  void launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) override {
    launch_on(nullptr, *kernel, dispatch);
  }

  void sync() override {
    const typename Gpu::Scope scope(*gpu_);
    Api::get().stream_sync(nullptr);
  }

  Seconds time(const std::function<void()>& work) override {
    const Event<Gpu> start(gpu_, true);
    const Event<Gpu> stop(gpu_, true);
    start.record(nullptr);
    work();
    stop.record(nullptr);
    stop.wait();
    const typename Gpu::Scope scope(*gpu_);
    float milliseconds = 0;
    Api::get().event_elapsed(&milliseconds, start.handle(), stop.handle());
    return Seconds(milliseconds / 1e3);
  }

  std::shared_ptr<DeviceStream> create_stream() override { return std::make_shared<Stream>(*this); }

 private:
  struct Storage final : Allocation {
    Storage(DriverDevice& device, MemoryPool::Piece own)
        : Allocation(device.shared_from_this()), owner(&device), piece(own), address(Heap<Gpu>::address_of(own)) {}

    ~Storage() override {
      try {
        owner->heap_.give_back(piece, owner->ends_of_streams());
      } catch (const std::exception&) {  // NOLINT(*-empty-catch): the GPU has failed, and the piece goes with the heap.
      }
    }

    DriverDevice* owner;
    MemoryPool::Piece piece;
    u64 address;
  };

  // Its client keeps the device alive.
  class Stream final : public DeviceStream {
   public:
    explicit Stream(DriverDevice& device) : device_(&device) {
      const typename Gpu::Scope scope(*device.gpu_);
      Api::get().stream_create(&handle_, 0);
      const std::scoped_lock lock(device.streams_mutex_);
      device.streams_.insert(this);
    }

    ~Stream() override {
      const typename Gpu::Scope scope(*device_->gpu_);
      Api::get().stream_sync.quietly(handle_);
      const std::scoped_lock lock(device_->streams_mutex_);
      device_->streams_.erase(this);
      Api::get().stream_destroy.quietly(handle_);
    }

    void launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) override {
      device_->launch_on(handle_, *kernel, dispatch);
      has_launched_ = true;
    }

    std::shared_ptr<const DeviceEvent> record() override { return new_event(); }

    void wait_for(std::shared_ptr<const DeviceEvent> event) override {
      const typename Gpu::Scope scope(*device_->gpu_);
      Api::get().stream_wait(handle_, static_cast<const Event<Gpu>&>(*event).handle(), 0);
    }

    // An event after its last launch, or null. The caller holds `streams_mutex_`.
    const std::shared_ptr<const Event<Gpu>>& end() {
      if (has_launched_.exchange(false)) end_ = new_event();
      return end_;
    }

   private:
    std::shared_ptr<const Event<Gpu>> new_event() {
      const auto event = std::make_shared<const Event<Gpu>>(device_->gpu_);
      event->record(handle_);
      return event;
    }

    DriverDevice* device_;
    typename Api::Stream handle_ = nullptr;
    std::atomic<bool> has_launched_ = false;
    std::shared_ptr<const Event<Gpu>> end_;
  };

  static codegen::GpuTarget choose_target(const Gpu& gpu, const std::string& compiler) {
    if (compiler == "vendor") return gpu.vendor_target();
    if (compiler == "llvm") return gpu.llvm_target();
    if (!compiler.empty())
      throw Error(fmt::format("the GPU's compiler must be \"vendor\" or \"llvm\", not {:?}", compiler));
    try {
      return gpu.vendor_target();
    } catch (const Error&) {
      if (!Gpu::kHasLlvm) throw;
      return gpu.llvm_target();
    }
  }

  static u64 address_of(const Memory& memory) {
    return static_cast<const Storage&>(*memory.allocation).address + memory.offset;
  }

  typename Heap<Gpu>::Events ends_of_streams() {
    const std::scoped_lock lock(streams_mutex_);
    typename Heap<Gpu>::Events ends;
    for (Stream* stream : streams_) {
      if (const auto& end = stream->end()) ends.push_back(end);
    }
    return ends;
  }

  void launch_on(typename Api::Stream stream, const DeviceKernel& compiled, const Dispatch& dispatch) const {
    const auto& kernel = static_cast<const Kernel<Gpu>&>(compiled);
    alignas(16) std::array<std::byte, codegen::kMaxGpuArgumentBytes> arguments;  // NOLINT(*-member-init)
    pack_arguments(kernel.arguments, dispatch, arguments.data(),
                   [](const Memory& memory, const auto& /*field*/) { return address_of(memory); });
    std::size_t bytes = kernel.arguments.bytes;
    std::array<void*, 5> extra = Api::argument_buffer(arguments.data(), &bytes);
    const CubeCount grid = dispatch.cube_count;
    const CubeDim block = kernel.block.value_or(dispatch.cube_dim);
    const typename Gpu::Scope scope(*gpu_);
    Api::get().launch(kernel.function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                      kernel.shared_bytes + dispatch.shared_bytes, stream, nullptr,
                      bytes == 0 ? nullptr : extra.data());
  }

  std::shared_ptr<const Gpu> gpu_;
  codegen::GpuTarget target_;
  Heap<Gpu> heap_;
  Staging<Gpu> staging_;
  std::mutex streams_mutex_;
  std::set<Stream*> streams_;
};

}  // namespace kiln::runtime::driver
