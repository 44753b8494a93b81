#include <cuda.h>

#include <mutex>
#include <set>

#include "codegen/emit/vendor_compiler.hpp"
#include "codegen/targets/cuda/architectures.hpp"
#include "codegen/targets/cuda/toolkit.hpp"
#include "runtime/devices/common/driver/call.hpp"
#include "runtime/devices/common/driver/driver_device.hpp"
#include "runtime/devices/common/driver/images.hpp"
#include "runtime/devices/device.hpp"

namespace kiln::runtime::cuda {
namespace {

class CudaGpu {
 public:
  struct Api {
    using Stream = CUstream;
    using Event = CUevent;
    using Module = CUmodule;
    using Function = CUfunction;
    using Graph = CUgraph;
    using LoadedGraph = CUgraphExec;
    static constexpr CUresult kNotReady = CUDA_ERROR_NOT_READY;
    static constexpr CUresult kNotFound = CUDA_ERROR_NOT_FOUND;
    static constexpr CUresult kOutOfMemory = CUDA_ERROR_OUT_OF_MEMORY;
    static constexpr unsigned kEventWithoutTiming = CU_EVENT_DISABLE_TIMING;
    static constexpr unsigned kNonBlocking = CU_STREAM_NON_BLOCKING;
    static constexpr auto kCaptureRelaxed = CU_STREAM_CAPTURE_MODE_RELAXED;
    static constexpr auto kDevicePointer = CU_POINTER_ATTRIBUTE_DEVICE_POINTER;

    static const Api& get() {
      static const Api& api = *new Api;  // A static client may outlive it otherwise.
      return api;
    }

    static CUdeviceptr address(u64 bits) { return bits; }

    static std::array<void*, 5> argument_buffer(void* bytes, std::size_t* size) {
      return {CU_LAUNCH_PARAM_BUFFER_POINTER, bytes, CU_LAUNCH_PARAM_BUFFER_SIZE, size, CU_LAUNCH_PARAM_END};
    }

    [[nodiscard]] std::string explain(CUresult result) const {
      const char* name = nullptr;
      const char* text = nullptr;
      KILN_FIND(library, cuGetErrorName)(result, &name);
      KILN_FIND(library, cuGetErrorString)(result, &text);
      return name != nullptr && text != nullptr ? fmt::format("{}: {}", name, text)
                                                : fmt::format("CUresult {}", static_cast<int>(result));
    }

    support::SharedLibrary library{"KILN_CUDA_LIBRARY", {"libcuda.so.1"}};
    KILN_DRIVER_CALL(allocate, cuMemAlloc);
    KILN_DRIVER_CALL(free, cuMemFree);
    KILN_DRIVER_CALL(allocate_pinned, cuMemHostAlloc);
    KILN_DRIVER_CALL(free_pinned, cuMemFreeHost);
    KILN_DRIVER_CALL(copy_in, cuMemcpyHtoDAsync);
    KILN_DRIVER_CALL(copy_out, cuMemcpyDtoHAsync);
    KILN_DRIVER_CALL(copy, cuMemcpyDtoDAsync);
    KILN_DRIVER_CALL(pointer_attribute, cuPointerGetAttribute);
    KILN_DRIVER_CALL(fill, cuMemsetD8Async);
    KILN_DRIVER_CALL(stream_create, cuStreamCreate);
    KILN_DRIVER_CALL(stream_destroy, cuStreamDestroy);
    KILN_DRIVER_CALL(stream_sync, cuStreamSynchronize);
    KILN_DRIVER_CALL(stream_wait, cuStreamWaitEvent);
    KILN_DRIVER_CALL(event_create, cuEventCreate);
    KILN_DRIVER_CALL(event_destroy, cuEventDestroy);
    KILN_DRIVER_CALL(event_record, cuEventRecord);
    KILN_DRIVER_CALL(event_sync, cuEventSynchronize);
    KILN_DRIVER_CALL(event_query, cuEventQuery);
    KILN_DRIVER_CALL(capture_begin, cuStreamBeginCapture);
    KILN_DRIVER_CALL(capture_end, cuStreamEndCapture);
    KILN_DRIVER_CALL(graph_destroy, cuGraphDestroy);
    KILN_DRIVER_CALL(graph_instantiate, cuGraphInstantiateWithFlags);
    KILN_DRIVER_CALL(graph_launch, cuGraphLaunch);
    KILN_DRIVER_CALL(graph_unload, cuGraphExecDestroy);
    KILN_DRIVER_CALL(module_unload, cuModuleUnload);
    KILN_DRIVER_CALL(module_function, cuModuleGetFunction);
    KILN_DRIVER_CALL(launch, cuLaunchKernel);
    // By its first name: CUDA 13's headers choose a version that older drivers lack.
    driver::Call<Api, decltype(cuEventElapsedTime)> event_elapsed{
        library.find<decltype(cuEventElapsedTime)>("cuEventElapsedTime"), "cuEventElapsedTime"};

    KILN_DRIVER_CALL(init, cuInit);
    KILN_DRIVER_CALL(driver_version, cuDriverGetVersion);
    KILN_DRIVER_CALL(device_count, cuDeviceGetCount);
    KILN_DRIVER_CALL(device, cuDeviceGet);
    KILN_DRIVER_CALL(device_name, cuDeviceGetName);
    KILN_DRIVER_CALL(device_memory, cuDeviceTotalMem);
    KILN_DRIVER_CALL(device_attribute, cuDeviceGetAttribute);
    KILN_DRIVER_CALL(context_retain, cuDevicePrimaryCtxRetain);
    KILN_DRIVER_CALL(context_release, cuDevicePrimaryCtxRelease);
    KILN_DRIVER_CALL(context_current, cuCtxGetCurrent);
    KILN_DRIVER_CALL(context_push, cuCtxPushCurrent);
    KILN_DRIVER_CALL(context_pop, cuCtxPopCurrent);
    KILN_DRIVER_CALL(context_limit, cuCtxGetLimit);
    KILN_DRIVER_CALL(memory_info, cuMemGetInfo);
    KILN_DRIVER_CALL(module_load, cuModuleLoadDataEx);
    KILN_DRIVER_CALL(function_attribute, cuFuncGetAttribute);
    KILN_DRIVER_CALL(set_function_attribute, cuFuncSetAttribute);
  };

  // If this fails, so does the call that it is for, and that one says why.
  class Scope {
   public:
    explicit Scope(const CudaGpu& gpu) {
      CUcontext current = nullptr;
      Api::get().context_current.quietly(&current);
      has_pushed_ = current != gpu.context_ && Api::get().context_push.raw(gpu.context_) == CUDA_SUCCESS;
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    ~Scope() {
      CUcontext popped = nullptr;
      if (has_pushed_) Api::get().context_pop.quietly(&popped);
    }

   private:
    bool has_pushed_;
  };

  static constexpr std::string_view kVendorCompiler = "NVRTC";
  static constexpr std::string_view kLlvmBackEnd = "nvptx";
  static constexpr int kDlpackDeviceType = 2;  // kDLCUDA

  explicit CudaGpu(u32 index) { Api::get().device(&device_, static_cast<int>(index)); }
  CudaGpu(const CudaGpu&) = delete;
  CudaGpu& operator=(const CudaGpu&) = delete;

  // A fault ruins the context for good. It is then let go, so that a later client may get a new one.
  ~CudaGpu() {
    if (context_ == nullptr) return;
    if (has_faulted()) set_kept(false);
    Api::get().context_release.quietly(device_);
  }

  // The primary context is the one that the CUDA runtime, and so most other code, uses. Each client retains it anew,
  // since other code may have reset it.
  void attach() {
    Api::get().context_retain(&context_, device_);
    set_kept(true);
  }

  [[nodiscard]] DeviceProperties properties(const codegen::Target& target) const {
    std::array<char, 256> name{};
    std::size_t memory = 0;
    Api::get().device_name(name.data(), name.size() - 1, device_);
    Api::get().device_memory(&memory, device_);
    return {.name = "cuda",
            .description = name.data(),
            .arch = fmt::format("sm_{}", capability()),
            .compute_units = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
            .max_buffer_bytes = memory,
            .target = target};
  }

  [[nodiscard]] CubeCount grid_limit() const {
    return {attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
            attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)};
  }

  // A context has one stack for each unit that the GPU can hold. A launch grows the stacks as it needs to, and nothing
  // shrinks them, so the memory that they already have counts as room. The GPU must be current.
  [[nodiscard]] LocalRoom local_room(u64 /*cube_units*/) const {
    const u64 units = u64{attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)} *
                      attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    std::size_t free = 0;
    std::size_t total = 0;
    std::size_t stack = 0;
    Api::get().memory_info(&free, &total);
    Api::get().context_limit(&stack, CU_LIMIT_STACK_SIZE);
    return {.units = units, .bytes = free + (stack * units)};
  }

  // NVIDIA's atomic instructions work on all the memory that a GPU can reach, and its driver survives a fault.
  static bool is_fine_grained(u64 /*address*/, u64 /*bytes*/) { return false; }
  static std::shared_ptr<void> before_abort(const std::function<void()>& /*warn*/) { return nullptr; }

  // For a GPU that NVRTC does not know, PTX for the newest that it does.
  [[nodiscard]] driver::GpuCompilation by_vendor() const {
    const auto& [nvrtc_version, known] = codegen::cuda::nvrtc_abilities();
    int driver_version = 0;
    Api::get().driver_version(&driver_version);
    if (nvrtc_version > driver_version / 1000)
      throw Error(fmt::format("NVRTC is of CUDA {}, and the driver of CUDA {}", nvrtc_version, driver_version / 1000));
    const auto newer = std::ranges::upper_bound(known, capability());
    if (newer == known.begin())
      throw Error(fmt::format("sm_{} is too old for the NVRTC of CUDA {}", capability(), nvrtc_version));
    return {target("cuda", newer[-1]), newer[-1] == capability() ? codegen::Stage::binary : codegen::Stage::loadable};
  }

  [[nodiscard]] driver::GpuCompilation by_llvm() const {
    return {target(kLlvmBackEnd, codegen::cuda::newest_architecture(capability())), codegen::Stage::loadable};
  }

  [[nodiscard]] std::string compile(const codegen::VendorSource& source) const {
    const driver::GpuCompilation chosen = by_vendor();
    return codegen::cuda::run_nvrtc(source, chosen.target.arch, chosen.stage);
  }

  [[nodiscard]] static std::string checked_image(std::string_view image) { return driver::checked_nvidia_image(image); }

  static CUmodule load(const std::string& image) {
    std::array<char, 4096> log{};
    std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
    CUmodule module = nullptr;
    const CUresult result =
        Api::get().module_load.raw(&module, image.c_str(), options.size(), options.data(), values.data());
    Api::get().module_load.check(result, log.data());
    return module;
  }

  // Drivers have had this call since CUDA 12.4. An index past the last parameter is an invalid value.
  static std::vector<ParameterPlace> signature(CUfunction function, const std::string& /*image*/,
                                               const std::string& /*name*/) {
    const support::SharedLibrary& library = Api::get().library;
    const KILN_DRIVER_CALL(parameter, cuFuncGetParamInfo);
    std::vector<ParameterPlace> places;
    while (true) {
      std::size_t offset = 0;
      std::size_t bytes = 0;
      const CUresult result = parameter.raw(function, places.size(), &offset, &bytes);
      if (result == CUDA_ERROR_INVALID_VALUE) return places;
      parameter.check(result);
      places.push_back({static_cast<u32>(offset), static_cast<u32>(bytes)});
    }
  }

  // Without this, a block has at most 48 KiB.
  void allow_all_shared_memory(CUfunction function) const {
    int fixed = 0;
    Api::get().function_attribute(&fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
    Api::get().set_function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                      static_cast<int>(max_shared_bytes()) - fixed);
  }

 private:
  // The driver destroys a primary context with its last reference, and is slow to make another. So the process keeps
  // one reference of its own from the first client on, as the CUDA runtime does.
  void set_kept(bool is_kept) const {
    static auto& mutex = *new std::mutex;  // A static client may outlive these otherwise.
    static auto& kept = *new std::set<CUdevice>;
    const std::scoped_lock lock(mutex);
    CUcontext context = nullptr;
    if (is_kept && kept.insert(device_).second) Api::get().context_retain(&context, device_);
    if (!is_kept && kept.erase(device_) != 0) Api::get().context_release.quietly(device_);
  }

  [[nodiscard]] bool has_faulted() const {
    const Scope scope(*this);
    return Api::get().stream_sync.raw(nullptr) != CUDA_SUCCESS;
  }

  [[nodiscard]] u32 attribute(CUdevice_attribute which) const {
    int value = 0;
    Api::get().device_attribute(&value, which, device_);
    return value;
  }

  [[nodiscard]] int capability() const {
    return static_cast<int>((10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) +
                            attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  }

  [[nodiscard]] u32 max_shared_bytes() const {
    return attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  }

  [[nodiscard]] codegen::Target target(std::string_view back_end, int architecture) const {
    codegen::Target made = codegen::cuda::describe_gpu(codegen::find_back_end(back_end),
                                                       fmt::format("sm_{}", architecture), max_shared_bytes());
    made.limits.cube_units = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    return made;
  }

  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
};

Inventory count_devices() {
  int count = 0;
  CudaGpu::Api::get().init(0);
  CudaGpu::Api::get().device_count(&count);
  if (count == 0) throw Error("the driver found no GPU");
  return {static_cast<u32>(count), true};
}

DeviceProperties describe_device(u32 index, const ClientOptions& options) {
  return driver::DriverDevice<CudaGpu>::describe(CudaGpu(index), index, options);
}

std::shared_ptr<Device> open_device(u32 index, const ClientOptions& options) {
  return driver::DriverDevice<CudaGpu>::open(index, options);
}

constexpr std::array kKinds{DeviceKind{"cuda", open_device, count_devices, describe_device}};

}  // namespace

extern constexpr std::span<const DeviceKind> kDeviceKinds = kKinds;

}  // namespace kiln::runtime::cuda
