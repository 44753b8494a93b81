#pragma once

#include <kiln/runtime/client.hpp>

#include "codegen/emit/vendor_compiler.hpp"
#include "codegen/registry.hpp"
#include "runtime/cache/binary.hpp"
#include "runtime/client/settings.hpp"
#include "runtime/devices/common/driver/heap.hpp"
#include "runtime/devices/common/driver/staging.hpp"
#include "runtime/devices/common/driver/stream.hpp"

namespace kiln::runtime::driver {

// What a GPU's kernels are compiled for, and how far.
struct GpuCompilation {
  codegen::Target target;
  codegen::Stage stage = codegen::Stage::binary;
};

template <class Gpu>
class DriverDevice final : public Device {
 public:
  using Api = typename Gpu::Api;

  // Needs no context on the GPU.
  static DeviceProperties describe(const Gpu& gpu, u32 index, const ClientOptions& options) {
    return describe(gpu, index, options, choose_compiler(gpu, options.gpu_compiler).target);
  }

  static std::shared_ptr<Device> open(u32 index, const ClientOptions& options) {
    const auto gpu = std::make_shared<Gpu>(index);
    const GpuCompilation compilation = choose_compiler(*gpu, options.gpu_compiler);
    DeviceProperties properties = describe(*gpu, index, options, compilation.target);
    gpu->attach();
    return std::make_shared<DriverDevice>(gpu, std::move(properties), compilation.stage);
  }

  DriverDevice(const std::shared_ptr<const Gpu>& gpu, DeviceProperties described, codegen::Stage stage)
      : Device(std::move(described), gpu->grid_limit()),
        gpu_(gpu),
        stage_(stage),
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
    codegen::CompileOptions options = compile_options(specialisation);
    options.stage = stage_;
    codegen::Code code = codegen::compile(function, properties().target, options);
    const std::string binary = pack_kernel(code.repr.bytes.value(), code.repr.entry);
    return {restore(binary), std::move(code.source), properties().target.back_end->extension, binary};
  }

  [[nodiscard]] std::string compiler_identity() const override {
    const codegen::Target& target = properties().target;
    return fmt::format("{} {} {} {} {} {}", target.back_end->name, target.arch, static_cast<int>(stage_),
                       target.plane_dim, target.limits.shared_bytes, target.back_end->compiler_identity());
  }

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
    return restore(pack_kernel(image.bytes, image));
  }
  using Device::load;

  std::shared_ptr<const DeviceModule> load_source(const std::string& source,
                                                  const std::vector<std::string>& options) override {
    return load_binary(gpu_->compile({"source", source, options}));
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
  [[nodiscard]] int dlpack_device_type() const override { return Gpu::kDlpackDeviceType; }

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

  static std::string pack_kernel(const std::string& image, const codegen::EntryPoint& entry) {
    return pack_binary(image, entry.symbol, entry.arguments.fields, entry.arguments.bytes, entry.block,
                       entry.dynamic_shared_bytes, entry.interior.steps, entry.interior.parameters,
                       entry.interior.symbol);
  }

  static DeviceProperties describe(const Gpu& gpu, u32 index, const ClientOptions& options,
                                   const codegen::Target& target) {
    if (options.plane_dim != 0 && options.plane_dim != target.plane_dim)
      throw Error(fmt::format("its planes have {} units, not {}", target.plane_dim, options.plane_dim));
    DeviceProperties properties = gpu.properties(target);
    properties.index = index;
    const bool by_llvm = target.back_end->name == Gpu::kLlvmBackEnd;
    properties.description +=
        fmt::format(", compiled for {} by {}", target.arch, by_llvm ? "LLVM" : Gpu::kVendorCompiler);
    return properties;
  }

  static GpuCompilation choose_compiler(const Gpu& gpu, const std::string& compiler) {
    if (compiler == "vendor") return gpu.by_vendor();
    if (compiler == "llvm") return gpu.by_llvm();
    if (!compiler.empty())
      throw Error(fmt::format("the GPU's compiler must be \"vendor\" or \"llvm\", not {:?}", compiler));
    try {
      return gpu.by_vendor();
    } catch (const Error&) {
      const auto all = codegen::back_ends();
      if (std::ranges::find(all, Gpu::kLlvmBackEnd, &codegen::RegisteredBackEnd::name)->back_end == nullptr) throw;
      return gpu.by_llvm();
    }
  }

  std::shared_ptr<const Gpu> gpu_;
  codegen::Stage stage_;
  std::shared_ptr<Streams<Gpu>> streams_;
  Heap<Gpu> heap_;
  Loans<Gpu> loans_;
  Staging<Gpu> staging_;
};

}  // namespace kiln::runtime::driver
