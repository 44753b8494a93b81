#include <kiln/support/float_mode.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "codegen/targets/cpu/compiler.hpp"
#include "runtime/cache/binary.hpp"
#include "runtime/client/process.hpp"
#include "runtime/client/settings.hpp"
#include "runtime/devices/common/host_device.hpp"
#include "runtime/devices/cpu/thread_pool.hpp"
#include "runtime/devices/device.hpp"
#include "support/environment.hpp"
#include "support/os/cores.hpp"
#include "support/os/exit_guard.hpp"
#include "support/os/host_memory.hpp"
#include "support/os/memory.hpp"

namespace kiln::runtime::cpu {
namespace {

// Costs are in vector instructions. Below the first, a launch is over before another thread could be of help. A chunk
// of the second makes the atomic that claims it negligible.
constexpr u64 kSmallLaunchCost = 16384;
constexpr u64 kChunkCost = 2048;

// A thread merges its private copies after each chunk, with up to one locked instruction for each element. Where the
// grid allows, a chunk is this many times as long as the shortest for which a copy pays, so that merging is negligible.
constexpr u64 kChunkPerMerge = 4096;
constexpr u64 kUsualRoom = u64{1} << 20;
constexpr u64 kMostRoom = u64{1} << 30;

constexpr u32 kMaxThreads = 8192;

static_assert(support::HostMemory::kAlignment % codegen::kCpuScratchAlignment == 0);

struct CpuKernel final : DeviceKernel {
  explicit CpuKernel(std::string_view binary) {
    std::vector<char> object;
    std::string symbol;
    std::optional<u64> cube_cost;
    unpack_binary(binary, object, symbol, scratch_bytes, frame_bytes, cube_cost, is_even, tallies);
    const support::ForkBarrier linking;
    code = std::make_unique<codegen::LoadedCpuObject>(object, symbol, wants_debug_info());
    if (!cube_cost) return;
    const u64 cost = std::max<u64>(*cube_cost, 1);
    small_launch = std::max<u64>(kSmallLaunchCost / cost, 1);
    least_chunk = std::max<u64>(kChunkCost / cost, 1);
    if (tallies.empty() && fits_on_any_stack(0)) brief_launch = kChunkCost / cost;
  }

  ~CpuKernel() override {
    const support::ExitGuard no_exit;
    const support::ForkBarrier unlinking;
    code.reset();
  }

  // Any other kernel runs through the pool, where it may have to wait for another launch.
  [[nodiscard]] bool fits_on_any_stack(u64 room) const {
    return frame_bytes + scratch_bytes + room <= codegen::kCpuMaxBorrowedStackBytes;
  }

  [[nodiscard]] bool is_brief(CubeCount count) const override {
    return u64{count.x} * count.y * count.z <= brief_launch;
  }

  static std::string binary_of(const codegen::CpuObject& object) {
    return pack_binary(object.bytes, object.symbol, object.scratch_bytes, object.frame_bytes, object.cube_cost,
                       object.is_even, object.tallies);
  }

  std::unique_ptr<codegen::LoadedCpuObject> code;
  u64 scratch_bytes = 0;
  u64 frame_bytes = 0;
  u64 small_launch = 1;  // The most cubes that the calling thread runs alone.
  u64 least_chunk = 1;
  u64 brief_launch = 0;  // The most cubes that are not worth handing to a stream's thread.
  bool is_even = false;
  std::vector<codegen::CpuObject::Tally> tallies;
};

class Grid final : public ThreadPool::Work {
 public:
  Grid(codegen::CpuEntry entry, const u64* arguments, CubeCount count)
      : entry_(entry), arguments_(arguments), count_{count.x, count.y, count.z, 0} {}

  void set_room(u32 bytes) { count_[3] = bytes; }

  [[nodiscard]] u64 cubes() const { return u64{count_[0]} * count_[1] * count_[2]; }

  void run(u64 first, u64 end, void* scratch) const noexcept override {
    entry_(arguments_, count_.data(), first, end, scratch);
  }

 private:
  codegen::CpuEntry entry_;
  const u64* arguments_;
  std::array<u32, 4> count_;
};

// What each thread needs for the private copies that pay in a launch.
struct PrivateCopies {
  PrivateCopies(const CpuKernel& kernel, const Dispatch& dispatch, std::span<const u64> arguments, u64 cubes,
                u64 threads) {
    if (kernel.tallies.empty()) return;
    // All threads' copies together take no more memory than the launch's buffers do, unless they are small.
    u64 buffer_bytes = 0;
    for (const Slot& slot : dispatch.slots) {
      if (slot.kind == Slot::Kind::buffer) buffer_bytes += dispatch.buffers[slot.value].size * slot.type.scalar_bytes();
    }
    const u64 limit = std::clamp(buffer_bytes / threads, kUsualRoom, kMostRoom);
    const u64 share = ((cubes - 1) / threads) + 1;
    for (const codegen::CpuObject::Tally& tally : kernel.tallies) {
      const u64 length = arguments[tally.length_argument];
      const u64 bytes =
          ((length * tally.element_bytes) + codegen::kCpuCopyPadding) & -u64{codegen::kCpuScratchAlignment};
      if (length / tally.elements_per_cube > share || room + bytes > limit) continue;
      room += bytes;
      least_chunk = std::max(least_chunk, std::min(share, length * kChunkPerMerge / tally.elements_per_cube));
    }
  }

  u64 room = 0;
  u64 least_chunk = 1;
};

class CpuDevice final : public HostDevice {
 public:
  CpuDevice(const DeviceProperties& properties, codegen::Processor processor)
      : HostDevice(properties), processor_(std::move(processor)), pool_(properties.compute_units) {}

  Compilation compile(const ir::Function& function, const Specialisation& specialisation) override {
    auto compiled = codegen::cpu::compile_object(function, processor_, compile_options(specialisation));
    const std::string binary = CpuKernel::binary_of(compiled.repr);
    return {restore(binary), std::move(compiled.source), CpuCompiler::kExtension, binary};
  }

  // Zen 4 and 5 stream whole cache lines from one register. Other processors were no faster for it, or are unmeasured.
  [[nodiscard]] u64 most_cached_bytes() const override {
    if (const std::optional<u32> kib = support::number_from_environment("KILN_CPU_STREAMING_KIB"))
      return u64{*kib} << 10;
    if (!properties().arch.starts_with("znver") || processor_.isa().name != "AVX-512") return UINT64_MAX;
    const std::optional<u64> cache = support::last_level_bytes(properties().compute_units);
    return cache ? *cache + (*cache / 2) : UINT64_MAX;
  }

  [[nodiscard]] std::string compiler_identity() const override { return codegen::cpu::compiler_identity(processor_); }

  std::shared_ptr<const DeviceKernel> restore(std::string_view binary) override {
    return std::make_shared<CpuKernel>(binary);
  }

  std::shared_ptr<const DeviceKernel> load(const codegen::CpuObject& object) override {
    if (!object.runs_here) throw Error("the kernel was compiled for a processor with instructions that this one lacks");
    return restore(CpuKernel::binary_of(object));
  }
  using Device::load;

  MemoryPool::Usage memory_usage() override {
    MemoryPool::Usage usage = HostDevice::memory_usage();
    usage.reserved += pool_.reserved_bytes();
    return usage;
  }

  void release_memory() override {
    HostDevice::release_memory();
    pool_.release_memory();
    support::trim_heap();  // Scratch of less than 2 MiB is from the heap, which would keep it.
  }

  void launch(const std::shared_ptr<const DeviceKernel>& compiled, const Dispatch& dispatch) override {
    const auto& kernel = static_cast<const CpuKernel&>(*compiled);
    Arguments arguments;
    pack(dispatch, arguments);
    Grid grid(kernel.code->entry(), arguments.span().data(), dispatch.cube_count);
    const u64 cubes = grid.cubes();
    const bool small = cubes <= kernel.small_launch;
    const PrivateCopies copies(kernel, dispatch, arguments.span(), cubes, small ? 1 : properties().compute_units);
    grid.set_room(static_cast<u32>(copies.room));
    const u64 scratch_bytes = kernel.scratch_bytes + copies.room;
    const support::KernelFloatMode mode;  // The pool's workers are always in the default mode.
    if (small && kernel.fits_on_any_stack(copies.room)) {
      grid.run(0, cubes, __builtin_alloca_with_align(scratch_bytes, 8 * codegen::kCpuScratchAlignment));
    } else {
      pool_.run(grid, cubes, {small ? cubes : std::max(kernel.least_chunk, copies.least_chunk), kernel.is_even},
                {scratch_bytes, codegen::own_stack_bytes(kernel.frame_bytes)});
    }
  }

 private:
  codegen::Processor processor_;
  ThreadPool pool_;
};

// The pool starts no thread until a launch needs it.
std::shared_ptr<Device> open_device(u32 /*index*/, const ClientOptions& options) {
  if (options.threads > kMaxThreads)
    throw Error(fmt::format("{} threads exceed the limit of {}", options.threads, kMaxThreads));
  codegen::Processor processor({options.arch, options.plane_dim});
  const std::string& arch = processor.machine().cpu;
  if (!processor.runs_here()) throw Error(fmt::format("this machine cannot run code for {}", arch));
  const DeviceProperties properties{.name = "cpu",
                                    .description = fmt::format("{}, {}", arch, processor.isa().name),
                                    .arch = arch,
                                    .compute_units = options.threads != 0 ? options.threads : support::usable_cores(),
                                    .max_buffer_bytes = support::HostMemory::capacity(),
                                    .target = processor.target()};
  return std::make_shared<CpuDevice>(properties, std::move(processor));
}

constexpr std::array kKinds{DeviceKind{"cpu", open_device}};

}  // namespace

extern constexpr std::span<const DeviceKind> kDeviceKinds = kKinds;

}  // namespace kiln::runtime::cpu
