#include <hip/hip_runtime_api.h>

#include "codegen/emit/vendor_compiler.hpp"
#include "codegen/targets/hip/architectures.hpp"
#include "codegen/targets/hip/hiprtc.hpp"
#include "runtime/devices/common/driver/call.hpp"
#include "runtime/devices/common/driver/driver_device.hpp"
#include "runtime/devices/common/driver/images.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/devices/hip/amd_faults.hpp"
#include "support/environment.hpp"

namespace kiln::runtime::hip {
namespace {

class HipGpu {
 public:
  struct Api {
    using Stream = hipStream_t;
    using Event = hipEvent_t;
    using Module = hipModule_t;
    using Function = hipFunction_t;
    using Graph = hipGraph_t;
    using LoadedGraph = hipGraphExec_t;
    static constexpr hipError_t kNotReady = hipErrorNotReady;
    static constexpr hipError_t kNotFound = hipErrorNotFound;
    static constexpr hipError_t kOutOfMemory = hipErrorOutOfMemory;
    static constexpr unsigned kEventWithoutTiming = hipEventDisableTiming;
    static constexpr unsigned kNonBlocking = hipStreamNonBlocking;
    static constexpr auto kCaptureRelaxed = hipStreamCaptureModeRelaxed;
    static constexpr auto kDevicePointer = HIP_POINTER_ATTRIBUTE_DEVICE_POINTER;

    static const Api& get() {
      static const Api& api = *new Api;  // A static client may outlive it otherwise.
      return api;
    }

    static hipDeviceptr_t address(u64 bits) { return std::bit_cast<hipDeviceptr_t>(bits); }

    static std::array<void*, 5> argument_buffer(void* bytes, std::size_t* size) {
      return {HIP_LAUNCH_PARAM_BUFFER_POINTER, bytes, HIP_LAUNCH_PARAM_BUFFER_SIZE, size, HIP_LAUNCH_PARAM_END};
    }

    [[nodiscard]] std::string explain(hipError_t result) const {
      return fmt::format("{}: {}", KILN_FIND(library, hipGetErrorName)(result),
                         KILN_FIND(library, hipGetErrorString)(result));
    }

    support::SharedLibrary library{"KILN_HIP_LIBRARY", support::library_paths({"libamdhip64.so.7", "libamdhip64.so.6"},
                                                                              codegen::hip::rocm_paths("lib"))};
    KILN_DRIVER_CALL(allocate, hipMalloc);
    KILN_DRIVER_CALL(free, hipFree);
    KILN_DRIVER_CALL(allocate_pinned, hipHostMalloc);
    KILN_DRIVER_CALL(free_pinned, hipHostFree);
    KILN_DRIVER_CALL(copy_in, hipMemcpyHtoDAsync);
    KILN_DRIVER_CALL(copy_out, hipMemcpyDtoHAsync);
    KILN_DRIVER_CALL(copy, hipMemcpyDtoDAsync);
    KILN_DRIVER_CALL(pointer_attribute, hipPointerGetAttribute);
    KILN_DRIVER_CALL(fill, hipMemsetD8Async);
    KILN_DRIVER_CALL(stream_create, hipStreamCreateWithFlags);
    KILN_DRIVER_CALL(stream_destroy, hipStreamDestroy);
    KILN_DRIVER_CALL(stream_sync, hipStreamSynchronize);
    KILN_DRIVER_CALL(stream_wait, hipStreamWaitEvent);
    KILN_DRIVER_CALL(event_create, hipEventCreateWithFlags);
    KILN_DRIVER_CALL(event_destroy, hipEventDestroy);
    KILN_DRIVER_CALL(event_record, hipEventRecord);
    KILN_DRIVER_CALL(event_sync, hipEventSynchronize);
    KILN_DRIVER_CALL(event_query, hipEventQuery);
    KILN_DRIVER_CALL(event_elapsed, hipEventElapsedTime);
    KILN_DRIVER_CALL(capture_begin, hipStreamBeginCapture);
    KILN_DRIVER_CALL(capture_end, hipStreamEndCapture);
    KILN_DRIVER_CALL(graph_destroy, hipGraphDestroy);
    KILN_DRIVER_CALL(graph_instantiate, hipGraphInstantiateWithFlags);
    KILN_DRIVER_CALL(graph_launch, hipGraphLaunch);
    KILN_DRIVER_CALL(graph_unload, hipGraphExecDestroy);
    KILN_DRIVER_CALL(module_unload, hipModuleUnload);
    KILN_DRIVER_CALL(module_function, hipModuleGetFunction);
    KILN_DRIVER_CALL(launch, hipModuleLaunchKernel);

    KILN_DRIVER_CALL(device_count, hipGetDeviceCount);
    // Each layout of the struct has a symbol of its own, and the header names the one that fits.
    KILN_DRIVER_CALL(device_properties, hipGetDeviceProperties);
    KILN_DRIVER_CALL(current_device, hipGetDevice);
    KILN_DRIVER_CALL(set_device, hipSetDevice);
    KILN_DRIVER_CALL(module_load, hipModuleLoadData);
    KILN_DRIVER_CALL(memory_info, hipMemGetInfo);
    KILN_DRIVER_CALL(range_attribute, hipMemRangeGetAttribute);
    KILN_DRIVER_CALL(take_last_error, hipGetLastError);
    KILN_DRIVER_CALL(runtime_version, hipRuntimeGetVersion);
  };

  class Scope {
   public:
    explicit Scope(const HipGpu& gpu) : own_(gpu.index_), before_(gpu.index_) {
      Api::get().current_device.quietly(&before_);
      if (before_ != own_) Api::get().set_device.quietly(own_);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    ~Scope() {
      if (before_ != own_) Api::get().set_device.quietly(before_);
    }

   private:
    int own_;
    int before_;
  };

  static constexpr std::string_view kVendorCompiler = "HIPRTC";
  static constexpr std::string_view kLlvmBackEnd = "amdgpu";
  static constexpr int kDlpackDeviceType = 10;  // kDLROCM

  explicit HipGpu(u32 index) : index_(static_cast<int>(index)) {
    Api::get().device_properties(&device_, index_);
    // Such as "gfx90a:sramecc+:xnack-". Code that names no such setting runs under any.
    const std::string_view full = device_.gcnArchName;
    arch_ = full.substr(0, full.find(':'));
  }

  // HIP sets a GPU up when it is first given work, and keeps that until the process ends.
  static void attach() {}

  [[nodiscard]] DeviceProperties properties(const codegen::Target& target) const {
    return {.name = "hip",
            .description = device_.name,
            .arch = arch_,
            .compute_units = static_cast<u32>(device_.multiProcessorCount),
            .max_buffer_bytes = device_.totalGlobalMem,
            .target = target};
  }

  // The units along an axis must also number less than 2^32.
  [[nodiscard]] CubeCount grid_limit() const {
    const auto along = [&](int axis) {
      return std::min<u32>(device_.maxGridSize[axis], UINT32_MAX / device_.maxThreadsPerBlock);
    };
    return {along(0), along(1), along(2)};
  }

  // When memory is short, ROCm runs fewer cubes at once, down to one on each compute unit. If even those do not fit,
  // the launch fails as a fault does. Each die has 4 GiB of addresses for them. The GPU must be current.
  [[nodiscard]] LocalRoom local_room(u64 cube_units) const {
    constexpr u64 kBytesPerDie = u64{4} << 30;
    constexpr u64 kMostComputeUnitsPerDie = 38;  // HIP does not count the dies. Only the MI300 series has several.
    const auto plane = static_cast<u64>(device_.warpSize);
    // On a GPU with planes of 32, HIP counts pairs of compute units.
    const u64 compute_units = static_cast<u64>(device_.multiProcessorCount) * (plane == 32 ? 2 : 1);
    const bool has_dies = arch_.starts_with("gfx94") || arch_.starts_with("gfx95");
    const u64 dies = has_dies ? (compute_units + kMostComputeUnitsPerDie - 1) / kMostComputeUnitsPerDie : 1;
    std::size_t free = 0;
    std::size_t total = 0;
    Api::get().memory_info(&free, &total);
    return {.units = compute_units * ((cube_units + plane - 1) / plane * plane),
            .bytes = std::min<u64>(free, dies * kBytesPerDie)};
  }

  // Whether the memory is anything but this GPU's own and coarse-grained, as that of `hipMalloc` is. Pinned and managed
  // memory count even if they are coarse-grained, since they may lie across PCIe, which lacks most atomic operations.
  // So does memory that the driver cannot answer for. The GPU must be current.
  [[nodiscard]] bool is_fine_grained(u64 address, u64 bytes) const {
    constexpr int kDeviceMemory = 2;  // `hipMemoryTypeDevice` since ROCm 6. Older headers give it another number.
    const Api& api = Api::get();
    bool has_failed = false;
    const auto is_own_and_coarse = [&](u64 at) {
      int type = 0;
      int owner = 0;
      int coherence = hipMemRangeCoherencyModeIndeterminate;
      auto* const pointer = Api::address(at);
      has_failed = api.pointer_attribute.raw(&type, HIP_POINTER_ATTRIBUTE_MEMORY_TYPE, pointer) != hipSuccess ||
                   api.pointer_attribute.raw(&owner, HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL, pointer) != hipSuccess ||
                   api.range_attribute.raw(&coherence, sizeof coherence, hipMemRangeAttributeCoherencyMode, pointer,
                                           1) != hipSuccess;
      return !has_failed && type == kDeviceMemory && owner == index_ &&
             coherence == hipMemRangeCoherencyModeCoarseGrain;
    };
    const bool is_ordinary = is_own_and_coarse(address) && is_own_and_coarse(address + bytes - 1);
    // HIP remembers a failure, and other code on this thread would take it for its own.
    if (has_failed) api.take_last_error.quietly();
    return !is_ordinary;
  }

  // ROCm 7 reports a fault as an error of the next call.
  static std::shared_ptr<void> before_abort(const std::function<void()>& warn) {
    constexpr int kRocm7 = 70'000'000;
    int version = 0;
    Api::get().runtime_version(&version);
    return version < kRocm7 ? driver::on_amd_fault(Api::get().library, warn) : nullptr;
  }

  [[nodiscard]] driver::GpuCompilation by_vendor() const {
    codegen::hip::check_hiprtc_knows(arch_);
    return {target("hip")};
  }

  [[nodiscard]] driver::GpuCompilation by_llvm() const { return {target(kLlvmBackEnd)}; }

  [[nodiscard]] std::string compile(const codegen::VendorSource& source) const {
    return codegen::hip::run_hiprtc(source, arch_);
  }

  [[nodiscard]] std::string checked_image(std::string_view image) const {
    return driver::checked_amd_image(image, device_.gcnArchName);
  }

  static hipModule_t load(const std::string& image) {
    hipModule_t module = nullptr;
    Api::get().module_load(&module, image.data());
    return module;
  }

  static std::vector<ParameterPlace> signature(hipFunction_t /*function*/, const std::string& image,
                                               const std::string& name) {
    return driver::amd_signature(image, name);
  }

  // All of it is there without asking.
  static void allow_all_shared_memory(hipFunction_t /*function*/) {}

 private:
  [[nodiscard]] codegen::Target target(std::string_view back_end) const {
    codegen::Target made = codegen::hip::describe_gpu(codegen::find_back_end(back_end), arch_, device_.warpSize,
                                                      device_.sharedMemPerBlock);
    made.limits.cube_units = device_.maxThreadsPerBlock;
    return made;
  }

  int index_;
  hipDeviceProp_t device_{};
  std::string arch_;
};

Inventory count_devices() {
  // HIP's libraries are large, and are often installed where they have nothing to drive.
  const auto exists = [](const char* path) {
    std::error_code unreadable;
    return std::filesystem::exists(path, unreadable);
  };
  if (support::environment("KILN_HIP_LIBRARY").empty() && !exists("/dev/kfd") && !exists("/dev/dxg")) {
    throw Error("there is no /dev/kfd, so AMD's kernel driver is not running");
  }
  int count = 0;
  HipGpu::Api::get().device_count(&count);
  if (count == 0) throw Error("the driver found no GPU");
  return {static_cast<u32>(count), true};
}

DeviceProperties describe_device(u32 index, const ClientOptions& options) {
  return driver::DriverDevice<HipGpu>::describe(HipGpu(index), index, options);
}

std::shared_ptr<Device> open_device(u32 index, const ClientOptions& options) {
  return driver::DriverDevice<HipGpu>::open(index, options);
}

constexpr std::array kKinds{DeviceKind{"hip", open_device, count_devices, describe_device}};

}  // namespace

extern constexpr std::span<const DeviceKind> kDeviceKinds = kKinds;

}  // namespace kiln::runtime::hip
