#include <kiln/ir/function.hpp>

#include <mutex>

#include "runtime/cache/binary.hpp"
#include "runtime/client/settings.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/devices/opencl/abilities.hpp"
#include "runtime/devices/opencl/cpu_runtimes.hpp"
#include "runtime/devices/opencl/program.hpp"

namespace kiln::runtime::opencl {
namespace {

using Event = Owned<cl_event, &Api::clReleaseEvent>;

// Some GPUs count a grid's units along an axis in 32 bits.
constexpr u32 kMaxCubes = UINT32_MAX / 1024;

// The host stays at most twice this many commands ahead, since each holds memory until it has run.
constexpr u32 kCommandsPerMarker = 512;

// A device's memory has no addresses that the host can see, but buffers are compared by address.
struct Block final : MemoryPool::Block {
  Owned<cl_mem, &Api::clReleaseMemObject> memory;
  u64 made_up_address = 0;
};

// All work goes through one queue, in order. So memory can be handed out again as soon as it is dropped.
class OpenClDevice final : public Device {
 public:
  OpenClDevice(cl_device_id device, Abilities abilities)
      : Device(abilities.properties, {kMaxCubes, kMaxCubes, kMaxCubes}),
        device_(device),
        abilities_(std::move(abilities)),
        pool_([this](u64 bytes) { return allocate_block(bytes); }, properties().max_buffer_bytes / 16) {
    cl_int status = CL_SUCCESS;
    context_.reset(cl().clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status));
    check(status, "clCreateContext");
    // A CPU's work is timed as well by the host's clock.
    queue_.reset(
        cl().clCreateCommandQueue(context_.get(), device, abilities_.is_cpu ? 0 : CL_QUEUE_PROFILING_ENABLE, &status));
    check(status, "clCreateCommandQueue");
  }

  ~OpenClDevice() override { cl().clFinish(queue_.get()); }

  std::shared_ptr<Allocation> allocate(u64 bytes, bool zeroed, DeviceStream* /*stream*/) override {
    std::unique_lock lock(pool_mutex_);
    std::optional<MemoryPool::Piece> piece = pool_.reuse(bytes);
    if (!piece) piece = pool_.grow(bytes);
    lock.unlock();
    if (!piece) return nullptr;
    const auto storage = std::make_shared<Storage>(*this, *piece);
    if (zeroed && bytes > 0) clear({{storage, 0, bytes}, ir::Scalar::u8});
    return storage;
  }

  MemoryPool::Usage memory_usage() override {
    const std::scoped_lock lock(pool_mutex_);
    return pool_.usage();
  }

  std::optional<LocalRoom> local_room(u64 /*unit_bytes*/, u64 cube_units) override {
    return abilities_.size.local_room(cube_units);
  }

  void release_memory() override {
    const std::scoped_lock lock(pool_mutex_);
    pool_.free_empty_blocks();
  }

  void write(const Memory& to, std::span<const std::byte> from) override {
    if (from.empty()) return;
    auto [memory, offset] = place_of(to);
    check(
        cl().clEnqueueWriteBuffer(queue_.get(), memory, CL_TRUE, offset, from.size(), from.data(), 0, nullptr, nullptr),
        "clEnqueueWriteBuffer");
  }

  void read(const Memory& from, std::span<std::byte> to) override {
    if (to.empty()) return;
    auto [memory, offset] = place_of(from);
    check(cl().clEnqueueReadBuffer(queue_.get(), memory, CL_TRUE, offset, to.size(), to.data(), 0, nullptr, nullptr),
          "clEnqueueReadBuffer");
  }

  Compilation compile(const ir::Function& function, const Specialisation& specialisation) override {
    codegen::Code compiled = codegen::compile(function, properties().target, compile_options(specialisation));
    const auto program =
        std::make_shared<Program>(builder(), Program::Form::source, compiled.source, std::move(compiled.repr.entry));
    if (properties().target.workarounds.needs_vectoriser_for_planes)
      check_vectorised(function, program->log(builder().device));
    return {program, std::move(compiled.source), OpenClCompiler::kExtension};
  }

  [[nodiscard]] std::string compiler_identity() const override { return abilities_.identity; }

  [[nodiscard]] std::string binary_of(Compilation& compilation) const override {
    const auto& program = static_cast<const Program&>(*compilation.kernel);
    return pack_binary(program.binary(), program.entry.symbol, program.entry.arguments.fields, program.entry.block);
  }

  std::shared_ptr<const DeviceKernel> restore(std::string_view binary) override {
    std::string code;
    codegen::EntryPoint entry;
    unpack_binary(binary, code, entry.symbol, entry.arguments.fields, entry.block);
    return std::make_shared<Program>(builder(), Program::Form::binary, code, std::move(entry));
  }

  void launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) override {
    const auto& program = static_cast<const Program&>(*kernel);
    const CubeDim block = program.entry.block;
    const CubeCount count = dispatch.cube_count;
    const std::array<std::size_t, 3> local{block.x, block.y, block.z};
    const std::array global{local[0] * count.x, local[1] * count.y, local[2] * count.z};
    enqueue("clEnqueueNDRangeKernel", [&] {
      set_arguments(program, dispatch);
      return cl().clEnqueueNDRangeKernel(queue_.get(), program.kernel(), 3, nullptr, global.data(), local.data(), 0,
                                         nullptr, nullptr);
    });
  }

  void copy(const AnyBuffer& from, const AnyBuffer& to) override {
    const Place source = place_of(from.memory);
    const Place target = place_of(to.memory);
    enqueue("clEnqueueCopyBuffer", [&] {
      return cl().clEnqueueCopyBuffer(queue_.get(), source.memory, target.memory, source.offset, target.offset,
                                      from.bytes(), 0, nullptr, nullptr);
    });
  }

  void clear(const AnyBuffer& buffer) override {
    const Place place = place_of(buffer.memory);
    const u32 zero = 0;
    enqueue("clEnqueueFillBuffer", [&] {
      return cl().clEnqueueFillBuffer(queue_.get(), place.memory, &zero, sizeof zero, place.offset,
                                      (buffer.bytes() + 3) / 4 * 4, 0, nullptr, nullptr);
    });
  }

  void sync() override { check(cl().clFinish(queue_.get()), "clFinish"); }

  Seconds time(const std::function<void()>& work) override {
    if (abilities_.is_cpu) return Device::time(work);
    sync();
    const Event before = mark();
    work();
    const Event after = mark();
    sync();
    return std::chrono::nanoseconds(end_of(after) - end_of(before));
  }

 private:
  struct Storage final : Allocation {
    Storage(OpenClDevice& device, MemoryPool::Piece own)
        : Allocation(device.shared_from_this(), static_cast<const Block&>(*own.block).made_up_address + own.offset),
          owner(&device),
          piece(own) {}

    ~Storage() override {
      const std::scoped_lock lock(owner->pool_mutex_);
      owner->pool_.release(piece);
    }

    OpenClDevice* owner;
    MemoryPool::Piece piece;
  };

  struct Place {
    cl_mem memory;
    u64 offset;  // In bytes.
  };

  static Place place_of(const Memory& memory) {
    const MemoryPool::Piece& piece = static_cast<const Storage&>(*memory.allocation).piece;
    return {static_cast<const Block&>(*piece.block).memory.get(), piece.offset + memory.offset};
  }

  [[nodiscard]] Builder builder() const {
    return {context_.get(), device_, abilities_.build_options, abilities_.runs_any_cube};
  }

  std::unique_ptr<Block> allocate_block(u64 bytes) {
    auto block = std::make_unique<Block>();
    cl_int status = CL_SUCCESS;
    block->memory.reset(cl().clCreateBuffer(context_.get(), CL_MEM_READ_WRITE, bytes, nullptr, &status));
    if (status != CL_SUCCESS) return nullptr;
    block->made_up_address = std::exchange(next_address_, next_address_ + bytes);
    return block;
  }

  static void set_arguments(const Program& program, const Dispatch& dispatch) {
    using Kind = codegen::ArgumentLayout::Kind;
    cl_uint index = 0;
    const auto add = [&, &api = cl()](std::size_t bytes, const void* value) {
      check(api.clSetKernelArg(program.kernel(), index++, bytes, value), "clSetKernelArg");
    };
    for (const codegen::ArgumentLayout::Field& field : program.entry.arguments.fields) {
      const Slot& slot = dispatch.slots[field.parameter];
      u64 word = slot.value;
      if (field.kind == Kind::length) word = dispatch.buffers[slot.value].size / slot.type.lanes;
      if (field.kind == Kind::address) {
        const Place place = place_of(dispatch.buffers[slot.value]);
        add(sizeof(cl_mem), static_cast<const void*>(&place.memory));
        word = place.offset / slot.type.scalar_bytes();
      }
      add(field.bytes, &word);
    }
  }

  // A kernel's arguments are part of it, so they are set and used in one turn.
  template <class Call>
  void enqueue(std::string_view name, const Call& call) {
    const std::scoped_lock lock(queue_mutex_);
    check(call(), name);
    check(cl().clFlush(queue_.get()), "clFlush");
    if (++commands_ % kCommandsPerMarker != 0) return;
    const Event earlier = std::exchange(last_marker_, mark());
    if (cl_event event = earlier.get()) check(cl().clWaitForEvents(1, &event), "clWaitForEvents");
  }

  Event mark() {
    cl_event event = nullptr;
    check(cl().clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &event), "clEnqueueMarkerWithWaitList");
    return Event(event);
  }

  static cl_ulong end_of(const Event& event) {
    return ask<cl_ulong>("clGetEventProfilingInfo", [&](auto... rest) {
      return cl().clGetEventProfilingInfo(event.get(), CL_PROFILING_COMMAND_END, rest...);
    });
  }

  cl_device_id device_;
  Abilities abilities_;
  Owned<cl_context, &Api::clReleaseContext> context_;
  Owned<cl_command_queue, &Api::clReleaseCommandQueue> queue_;
  std::mutex queue_mutex_;
  u32 commands_ = 0;
  Event last_marker_;
  std::mutex pool_mutex_;
  u64 next_address_ = MemoryPool::kAlignment;
  MemoryPool pool_;
};

Inventory count_devices() {
  const Api& api = cl();
  cl_device_id first = api.devices[0];
  const bool is_discrete = (device_info<cl_device_type>(api, first, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0 &&
                           device_info<cl_bool>(api, first, CL_DEVICE_HOST_UNIFIED_MEMORY) == 0;
  return {static_cast<u32>(api.devices.size()), is_discrete};
}

DeviceProperties describe_device(u32 index, const ClientOptions& options) {
  return Abilities(cl().devices.at(index), index, options.plane_dim).properties;
}

std::shared_ptr<Device> open_device(u32 index, const ClientOptions& options) {
  cl_device_id device = cl().devices.at(index);
  return std::make_shared<OpenClDevice>(device, Abilities(device, index, options.plane_dim));
}

constexpr std::array kKinds{DeviceKind{"opencl", open_device, count_devices, describe_device}};

}  // namespace

extern constexpr std::span<const DeviceKind> kDeviceKinds = kKinds;

}  // namespace kiln::runtime::opencl
