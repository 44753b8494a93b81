// Stands in for AMD's runtime.
#include <fmt/format.h>
#include <hip/hip_runtime_api.h>

#include <array>
#include <utility>

#include "tests/stand_in/gpu.hpp"
#include "tests/stand_in/observed.hpp"

namespace {

using stand_in::Gpu;
using stand_in::MemoryKind;

// NOLINTBEGIN(*-avoid-non-const-global-variables)
thread_local int current_device = 0;
thread_local hipError_t last_error = hipSuccess;
std::array<int, stand_in::kGpus> selections;
std::function<int()> fault_handler;
// NOLINTEND(*-avoid-non-const-global-variables)

// From STAND_IN_ROCM, or 6.
int rocm_release() {
  const char* chosen = std::getenv("STAND_IN_ROCM");
  return chosen != nullptr ? std::stoi(chosen) : 6;
}

// ROCm 6 ends the process, unless a handler claims the fault. No wait would ever end then.
void handle_fault() {
  const bool is_claimed = fault_handler && fault_handler() == 0;
  if (rocm_release() >= 7) return;
  fmt::print(stderr, "{}\n",
             is_claimed ? "A driver's rule is broken: a fault is claimed" : "Memory access fault by GPU");
  std::abort();
}

struct Place {
  int gpu;
  MemoryKind kind;
};

// Every GPU can reach the memory of the others.
Place place_of(const void* address) {
  for (int index = 0; index < stand_in::kGpus; ++index) {
    if (const std::optional<MemoryKind> kind = stand_in::gpu_at(index).kind_at(address)) return {index, *kind};
  }
  throw stand_in::Failure{stand_in::Status::invalid_value, "the driver does not know the pointer"};
}

void get_attribute(void* value, hipPointer_attribute which, void* address) {
  const Place place = place_of(address);
  const bool is_on_host = place.kind == MemoryKind::pinned || place.kind == MemoryKind::managed;
  switch (which) {
    case HIP_POINTER_ATTRIBUTE_DEVICE_POINTER: *static_cast<void**>(value) = address; break;
    case HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *static_cast<int*>(value) = place.gpu; break;
    case HIP_POINTER_ATTRIBUTE_MEMORY_TYPE: *static_cast<int*>(value) = is_on_host ? 1 : 2; break;  // Since ROCm 6.
    default: stand_in::break_rule("the stand-in has no such attribute");
  }
}

// Pinned memory is called coarse-grained here, as that of `hipHostMallocNonCoherent` is. STAND_IN_NO_COHERENCE makes
// the question fail.
void get_coherence(void* value, std::size_t bytes, hipMemRangeAttribute which, const void* address) {
  if (which != hipMemRangeAttributeCoherencyMode || bytes != 4)
    stand_in::break_rule("the stand-in has no such attribute");
  if (std::getenv("STAND_IN_NO_COHERENCE") != nullptr)
    throw stand_in::Failure{stand_in::Status::invalid_value, "no answer"};
  const MemoryKind kind = place_of(address).kind;
  const bool is_coarse = kind == MemoryKind::device || kind == MemoryKind::pinned;
  *static_cast<int*>(value) = is_coarse ? hipMemRangeCoherencyModeCoarseGrain : hipMemRangeCoherencyModeFineGrain;
}

hipError_t remember(int status) {
  const auto result = static_cast<hipError_t>(status);
  if (result != hipSuccess && result != hipErrorNotReady) last_error = result;
  return result;
}

hipDeviceProp_t properties() {
  hipDeviceProp_t all{.name = "Stand-in",
                      .totalGlobalMem = Gpu::kMemoryBytes,
                      .sharedMemPerBlock = Gpu::max_shared_bytes(),
                      .warpSize = static_cast<int>(Gpu::plane_dim()),
                      .maxThreadsPerBlock = 1024,
                      .maxGridSize = {INT32_MAX, Gpu::kMaxCubes, Gpu::kMaxCubes},
                      .multiProcessorCount = Gpu::multiprocessors()};
  fmt::format_to(all.gcnArchName, "{}:xnack-", Gpu::arch());
  return all;
}

}  // namespace

int stand_in::hip_selections(int gpu) { return selections.at(gpu); }

// NOLINTBEGIN(*-identifier-naming, *-inconsistent-declaration-parameter-name, *-macro-parentheses)
#define HIP_ON(index, ...) return remember(stand_in::call(index, [&]([[maybe_unused]] Gpu& gpu) { __VA_ARGS__; }))
#define HIP_DO(...) HIP_ON(current_device, __VA_ARGS__)

// clang-format off
const char* hipGetErrorName(hipError_t result) { return stand_in::name_of(result); }
const char* hipGetErrorString(hipError_t) { return stand_in::last_detail(); }
hipError_t hipGetDeviceCount(int* count) { HIP_DO(*count = stand_in::kGpus); }
hipError_t hipGetDeviceProperties(hipDeviceProp_t* all, int device) { HIP_ON(device, *all = properties()); }
hipError_t hipGetDevice(int* device) { HIP_DO(*device = current_device); }
hipError_t hipSetDevice(int device) { HIP_ON(device, current_device = device; ++selections[device]); }
hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }
hipError_t hipRuntimeGetVersion(int* version) { HIP_DO(*version = rocm_release() * 10'000'000); }
extern "C" int hsa_amd_register_system_event_handler(int (*handler)(const void*, void*), void* data) {
  HIP_DO(fault_handler = [=] { return handler(nullptr, data); });
}

hipError_t hipMalloc(void** start, std::size_t bytes) { HIP_DO(*start = gpu.allocate(bytes, MemoryKind::device)); }
hipError_t hipMallocManaged(void** start, std::size_t bytes, unsigned) { HIP_DO(*start = gpu.allocate(bytes, MemoryKind::managed)); }
hipError_t hipExtMallocWithFlags(void** start, std::size_t bytes, unsigned flags) {
  HIP_DO(*start = gpu.allocate(bytes, flags == hipDeviceMallocFinegrained ? MemoryKind::fine_grained : MemoryKind::device));
}
hipError_t hipMemGetInfo(std::size_t* free, std::size_t* total) { HIP_DO(*free = gpu.free_bytes(); *total = Gpu::kMemoryBytes); }
hipError_t hipFree(void* start) { HIP_DO(gpu.free(start, false)); }
hipError_t hipHostMalloc(void** start, std::size_t bytes, unsigned) { HIP_DO(*start = gpu.allocate(bytes, MemoryKind::pinned)); }
hipError_t hipHostFree(void* start) { HIP_DO(gpu.free(start, true)); }
hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, void* from, std::size_t bytes, hipStream_t stream) {
  HIP_DO(gpu.copy(to, from, bytes, true, stream));
}
hipError_t hipMemcpyDtoHAsync(void* to, hipDeviceptr_t from, std::size_t bytes, hipStream_t stream) {
  HIP_DO(gpu.copy(to, from, bytes, false, stream));
}
hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, std::size_t bytes, hipStream_t stream) {
  HIP_DO(gpu.copy_within(to, from, bytes, stream));
}
hipError_t hipPointerGetAttribute(void* value, hipPointer_attribute which, hipDeviceptr_t at) { HIP_DO(get_attribute(value, which, at)); }
hipError_t hipMemRangeGetAttribute(void* value, std::size_t bytes, hipMemRangeAttribute which, const void* at, std::size_t) {
  HIP_DO(get_coherence(value, bytes, which, at));
}
hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, std::size_t bytes, hipStream_t stream) {
  HIP_DO(gpu.fill(to, value, bytes, stream));
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  HIP_DO(*stream = static_cast<hipStream_t>(gpu.create_stream(flags)));
}
hipError_t hipStreamDestroy(hipStream_t stream) { HIP_DO(gpu.destroy_stream(stream)); }
hipError_t hipStreamSynchronize(hipStream_t stream) { HIP_DO(gpu.sync_stream(stream)); }
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned) { HIP_DO(gpu.wait_for(stream, event)); }
hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) { HIP_DO(*event = static_cast<hipEvent_t>(gpu.create_event(flags))); }
hipError_t hipEventDestroy(hipEvent_t event) { HIP_DO(gpu.destroy_event(event)); }
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) { HIP_DO(gpu.record(event, stream)); }
hipError_t hipEventSynchronize(hipEvent_t event) { HIP_DO(gpu.sync_event(event)); }
hipError_t hipEventQuery(hipEvent_t event) { HIP_DO(gpu.query(event)); }
hipError_t hipEventElapsedTime(float* time, hipEvent_t start, hipEvent_t stop) { HIP_DO(*time = gpu.milliseconds(start, stop)); }

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode) { HIP_DO(gpu.begin_capture(stream)); }
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) { HIP_DO(*graph = static_cast<hipGraph_t>(gpu.end_capture(stream))); }
hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* loaded, hipGraph_t graph, unsigned long long) {
  HIP_DO(*loaded = static_cast<hipGraphExec_t>(gpu.instantiate(graph)));
}
hipError_t hipGraphLaunch(hipGraphExec_t graph, hipStream_t stream) { HIP_DO(gpu.launch_graph(graph, stream)); }
hipError_t hipGraphDestroy(hipGraph_t graph) { HIP_DO(gpu.destroy_graph(graph)); }
hipError_t hipGraphExecDestroy(hipGraphExec_t graph) { HIP_DO(gpu.destroy_graph(graph)); }

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) { HIP_DO(*module = static_cast<hipModule_t>(gpu.load(image))); }
hipError_t hipModuleUnload(hipModule_t module) { HIP_DO(gpu.unload(module)); }
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  HIP_DO(*function = static_cast<hipFunction_t>(gpu.function(module, name)));
}
hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x,
                                 unsigned y, unsigned z, unsigned shared_bytes, hipStream_t stream, void**, void** extra) {
  HIP_DO(if (extra != nullptr && (extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER || extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE ||
                              extra[4] != HIP_LAUNCH_PARAM_END)) stand_in::break_rule("`extra` is malformed");
     gpu.on_fault = handle_fault;
     gpu.launch(function, {grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, stream, extra));
}
// clang-format on
// NOLINTEND(*-identifier-naming, *-inconsistent-declaration-parameter-name, *-macro-parentheses)
