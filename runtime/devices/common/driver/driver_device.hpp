#pragma once

#include "codegen/emit/vendor_compiler.hpp"
#include <kiln/runtime/client.hpp>

#include "runtime/cache/binary.hpp"
#include "runtime/devices/common/driver/heap.hpp"
#include "runtime/devices/common/driver/staging.hpp"
#include "runtime/devices/common/driver/stream.hpp"
#include "runtime/cache/dump.hpp"
#include "runtime/client/settings.hpp"

namespace kiln::runtime::driver {

template <class Gpu>
class DriverDevice final : public Device {
 public:
  using Api = typename Gpu::Api;

  struct Description {
    DeviceProperties properties;
    codegen::GpuTarget target;
  };

  // Needs no context on the GPU.
  static Description describe(const Gpu& gpu, u32 index, const ClientOptions& options) {
    DeviceProperties properties = gpu.properties();
    if (options.plane_dim != 0 && options.plane_dim != properties.plane_dim) {
      throw Error(fmt::format("its planes have {} units, not {}", properties.plane_dim, options.plane_dim));
    }
    codegen::GpuTarget target = choose_target(gpu, options.gpu_compiler);
    target.options.source_lines = wants_debug_info();
    target.launch_finds_interior = true;
    properties.index = index;
    properties.matrix_shapes = matrix_shapes(target);
    const bool by_llvm = target.route == codegen::GpuRoute::nvptx || target.route == codegen::GpuRoute::amdgpu;
    properties.description +=
        fmt::format(", compiled for {} by {}", target.options.arch, by_llvm ? "LLVM" : Gpu::kVendorCompiler);
    return {std::move(properties), std::move(target)};
  }

  static std::shared_ptr<Device> open(u32 index, const ClientOptions& options) {
    const auto gpu = std::make_shared<Gpu>(index);
    Description description = describe(*gpu, index, options);
    gpu->attach();
    return std::make_shared<DriverDevice>(gpu, std::move(description.properties), std::move(description.target));
  }

  DriverDevice(const std::shared_ptr<const Gpu>& gpu, DeviceProperties described, codegen::GpuTarget target)
      : Device(std::move(described), gpu->grid_limit()),
        gpu_(gpu),
        target_(std::move(target)),
        streams_(std::make_shared<Streams<Gpu>>(gpu)),
        heap_(gpu, properties().max_buffer_bytes),
        staging_(gpu) {}

  ~DriverDevice() override { streams_->wait_quietly(); }

  std::shared_ptr<Allocation> allocate(u64 bytes, bool zeroed, DeviceStream* stream) override {
    const auto* track = stream == nullptr ? nullptr : &static_cast<Stream<Gpu>*>(stream)->track();
    const auto taken = heap_.take(bytes, track == nullptr ? 0 : track->id);
    if (!taken) return nullptr;
    const auto storage = std::make_shared<Pooled>(*this, *taken);
    if (taken->after.mark && track != nullptr) storage->users = track->bit();
    if (!zeroed || bytes == 0) return storage;
    (stream != nullptr ? static_cast<Commands&>(*stream) : *this).clear({{storage, 0, bytes}, ir::Scalar::u8});
    return storage;
  }

  MemoryPool::Usage memory_usage() override { return heap_.usage(); }
  void release_memory() override { heap_.release_memory(); }

  // The pool's empty blocks are given up before a kernel is refused.
  std::optional<LocalRoom> local_room(u64 unit_bytes, u64 cube_units) override {
    const typename Gpu::Scope scope(*gpu_);
    if (const LocalRoom room = gpu_->local_room(cube_units); unit_bytes <= room.bytes_per_unit()) return room;
    heap_.release_memory();
    return gpu_->local_room(cube_units);
  }

  std::shared_ptr<void> before_abort(const std::function<void()>& warn) override { return Gpu::before_abort(warn); }

  std::shared_ptr<void> allocate_pinned(u64 bytes) override {
    const typename Gpu::Scope scope(*gpu_);
    void* start = nullptr;
    const auto result = Api::get().allocate_pinned.raw(&start, bytes, 0);
    if (result == Api::kOutOfMemory) return nullptr;
    Api::get().allocate_pinned.check(result);
    return {start, [streams = streams_](void* own) {
              streams->wait_quietly();
              const typename Gpu::Scope freeing(*streams->gpu());
              Api::get().free_pinned.quietly(own);
            }};
  }

  // A kernel that is given a pointer of the host's would ruin the context, and with it the rest of the program.
  std::shared_ptr<Allocation> borrow(u64 address, u64 bytes, std::shared_ptr<const void> owner) override {
    const typename Gpu::Scope scope(*gpu_);
    const auto reached = [](u64 at) {
      u64 seen = 0;
      return Api::get().pointer_attribute.raw(&seen, Api::kDevicePointer, Api::address(at)) == 0 ? seen : 0;
    };
    if (bytes != 0 && (reached(address) == 0 || reached(address + bytes - 1) == 0)) {
      throw Error(fmt::format("cannot borrow {} bytes at {:#x}: device \"{}:{}\" cannot reach them", bytes, address,
                              properties().name, properties().index));
    }
    const bool is_fine_grained = bytes != 0 && gpu_->is_fine_grained(address, bytes);
    const auto loan = std::make_shared<Loan>(*this, bytes == 0 ? address : reached(address), std::move(owner));
    loan->is_fine_grained = is_fine_grained;
    return loan;
  }

  [[nodiscard]] void* pointer_to(const AnyBuffer& buffer) const override {
    return std::bit_cast<void*>(address_of(buffer.memory));
  }

  void write(const Memory& to, std::span<const std::byte> from) override {
    streams_->on_default([&](auto /*handle*/) { staging_.write(address_of(to), from); });
  }

  void read(const Memory& from, std::span<std::byte> to) override {
    streams_->on_default([&](auto /*handle*/) { staging_.read(address_of(from), to); });
  }

  Compilation compile(const ir::Function& function, const Specialisation& specialisation) override {
    codegen::GpuTarget target = target_;
    target.needs_source = Dump::is_on();
    codegen::GpuCode code = compile_for_gpu(target, function, specialisation);
    const std::string binary = binary_of(code.image.value());
    return {restore(binary), std::move(code.source), language_of(target_.route).extension, binary};
  }

  [[nodiscard]] std::string compiler_identity() const override { return identity_of(target_); }

  std::shared_ptr<const DeviceKernel> restore(std::string_view binary) override {
    std::string image;
    std::string symbol;
    codegen::ArgumentLayout arguments;
    CubeDim block;
    u32 shared_bytes = 0;
    codegen::InteriorSearch interior;
    unpack_binary(binary, image, symbol, arguments.fields, arguments.bytes, block, shared_bytes, interior.steps,
                  interior.parameters, interior.symbol);
    return std::make_shared<Module<Gpu>>(streams_, image)
        ->own_kernel(symbol, std::move(arguments), block, shared_bytes, std::move(interior));
  }

  std::shared_ptr<const DeviceKernel> load(const codegen::GpuImage& image) override {
    return restore(binary_of(image));
  }
  using Device::load;

  std::shared_ptr<const DeviceModule> load_source(const std::string& source,
                                                  const std::vector<std::string>& options) override {
    return load_binary(Gpu::compile({"source", source, options}, gpu_->vendor_target().options));
  }

  std::shared_ptr<const DeviceModule> load_binary(std::string_view image) override {
    return std::make_shared<Module<Gpu>>(streams_, image);
  }

  void launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) override {
    streams_->on_default([&](auto handle) { Issuer<Gpu>(handle).launch(kernel, dispatch); });
  }

  void copy(const AnyBuffer& from, const AnyBuffer& to) override {
    streams_->on_default([&](auto handle) { Issuer<Gpu>(handle).copy(from, to); });
  }

  void clear(const AnyBuffer& buffer) override {
    streams_->on_default([&](auto handle) { Issuer<Gpu>(handle).clear(buffer); });
  }

  std::shared_ptr<const DeviceGraph> create_graph(std::vector<Command> commands) override {
    return std::make_shared<Graph<Gpu>>(streams_, std::move(commands));
  }

  void replay(const std::shared_ptr<const DeviceGraph>& graph) override {
    streams_->on_default([&](auto handle) { static_cast<const Graph<Gpu>&>(*graph).launch(handle); });
  }

  void sync() override { streams_->on_default(Api::get().stream_sync); }
  void return_loans() override { loans_.collect(); }

  Seconds time(const std::function<void()>& work) override {
    const Event<Gpu> start(gpu_, true);
    const Event<Gpu> stop(gpu_, true);
    streams_->on_default([&](auto handle) { start.record(handle); });
    work();
    streams_->on_default([&](auto handle) { stop.record(handle); });
    stop.wait();
    const typename Gpu::Scope scope(*gpu_);
    float milliseconds = 0;
    Api::get().event_elapsed(&milliseconds, start.handle(), stop.handle());
    return Seconds(milliseconds / 1e3);
  }

  std::shared_ptr<DeviceStream> create_stream() override {
    return std::make_shared<Stream<Gpu>>(streams_, std::nullopt);
  }

  std::shared_ptr<DeviceStream> borrow_stream(void* handle) override {
    constexpr u64 kPerThread = 2;  // For both vendors.
    if (std::bit_cast<u64>(handle) == kPerThread)
      throw Error("cannot borrow the per-thread default stream, which is another stream on each thread");
    return std::make_shared<Stream<Gpu>>(streams_, static_cast<typename Api::Stream>(handle));
  }

 private:
  // In both destructors, an exception means that the GPU has failed. Nothing more will run then.
  struct Pooled final : Storage<Gpu> {
    Pooled(DriverDevice& device, const typename Heap<Gpu>::Taken& taken)
        : Storage<Gpu>(device.shared_from_this(), Heap<Gpu>::address_of(taken.piece)),
          owner(&device),
          piece(taken.piece) {
      this->after = taken.after;
    }

    ~Pooled() override {
      try {
        owner->heap_.give_back(piece, owner->streams_->ends(this->users, false));
      } catch (const std::exception&) {  // NOLINT(*-empty-catch)
      }
    }

    DriverDevice* owner;
    MemoryPool::Piece piece;
  };

  struct Loan final : Storage<Gpu> {
    Loan(DriverDevice& device, u64 start, std::shared_ptr<const void> of)
        : Storage<Gpu>(device.shared_from_this(), start), borrower(&device), owner(std::move(of)) {}

    ~Loan() override {
      try {
        if (owner) borrower->loans_.give_back(owner, borrower->streams_->ends(this->users, true));
      } catch (const std::exception&) {  // NOLINT(*-empty-catch)
      }
    }

    DriverDevice* borrower;
    std::shared_ptr<const void> owner;
  };

  static std::string binary_of(const codegen::GpuImage& image) {
    return pack_binary(image.bytes, image.symbol, image.arguments.fields, image.arguments.bytes, image.block,
                       image.dynamic_shared_bytes, image.interior.steps, image.interior.parameters,
                       image.interior.symbol);
  }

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

  std::shared_ptr<const Gpu> gpu_;
  codegen::GpuTarget target_;
  std::shared_ptr<Streams<Gpu>> streams_;
  Heap<Gpu> heap_;
  Loans<Gpu> loans_;
  Staging<Gpu> staging_;
};

}  // namespace kiln::runtime::driver
