#include <kiln/codegen/vendor_compilers.hpp>
#include <kiln/ir/environment.hpp>

#include <hip/hip_runtime_api.h>
#include <unistd.h>

#include "driver/call.hpp"
#include "driver/devices.hpp"
#include "driver/driver_device.hpp"
#include "driver/images.hpp"

namespace kiln::runtime {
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

    codegen::Library library{"KILN_HIP_LIBRARY", codegen::library_paths({"libamdhip64.so.7", "libamdhip64.so.6"},
                                                                        codegen::rocm_folders("lib"))};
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
  static constexpr auto compile = codegen::run_hiprtc;  // NOLINT(*-identifier-naming)
#ifdef KILN_HAS_AMDGPU
  static constexpr bool kHasLlvm = true;
#else
  static constexpr bool kHasLlvm = false;
#endif

  explicit HipGpu(u32 index) : index_(static_cast<int>(index)) {
    Api::get().device_properties(&device_, index_);
    // Such as "gfx90a:sramecc+:xnack-". Code that names no such setting runs under any.
    const std::string_view full = device_.gcnArchName;
    arch_ = full.substr(0, full.find(':'));
  }

  [[nodiscard]] DeviceProperties properties() const {
    return {.name = "hip",
            .description = device_.name,
            .arch = arch_,
            .plane_dim = static_cast<u32>(device_.warpSize),
            .compute_units = static_cast<u32>(device_.multiProcessorCount),
            .max_cube_units = static_cast<u32>(device_.maxThreadsPerBlock),
            .max_shared_bytes = device_.sharedMemPerBlock,
            .max_buffer_bytes = device_.totalGlobalMem};
  }

  // The units along an axis must also number less than 2^32.
  [[nodiscard]] CubeCount grid_limit() const {
    const auto along = [&](int axis) {
      return std::min<u32>(device_.maxGridSize[axis], UINT32_MAX / device_.maxThreadsPerBlock);
    };
    return {along(0), along(1), along(2)};
  }

  [[nodiscard]] codegen::GpuTarget vendor_target() const {
    codegen::check_hiprtc_knows(arch_);
    return target(codegen::GpuRoute::hip);
  }

  [[nodiscard]] codegen::GpuTarget llvm_target() const { return target(codegen::GpuRoute::amdgpu); }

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
  [[nodiscard]] codegen::GpuTarget target(codegen::GpuRoute route) const {
    return {route, {.arch = arch_}, static_cast<u32>(device_.warpSize), device_.sharedMemPerBlock};
  }

  int index_;
  hipDeviceProp_t device_{};
  std::string arch_;
};

}  // namespace

Census count_hip_devices() {
  // HIP's libraries are large, and are often installed where they have nothing to drive.
  if (ir::environment("KILN_HIP_LIBRARY").empty() && access("/dev/kfd", F_OK) != 0 && access("/dev/dxg", F_OK) != 0) {
    throw Error("there is no /dev/kfd, so AMD's kernel driver is not running");
  }
  int count = 0;
  HipGpu::Api::get().device_count(&count);
  if (count == 0) throw Error("the driver found no GPU");
  return {static_cast<u32>(count), true};
}

std::shared_ptr<Device> open_hip_device(u32 index, const ClientOptions& options) {
  return driver::DriverDevice<HipGpu>::open(index, options);
}

}  // namespace kiln::runtime
