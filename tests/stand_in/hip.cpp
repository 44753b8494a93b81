// Stands in for AMD's runtime.
#include <fmt/core.h>
#include <hip/hip_runtime_api.h>

#include "gpu.hpp"

namespace {

using stand_in::Gpu;

thread_local int current = 0;  // NOLINT(*-avoid-non-const-global-variables)

hipDeviceProp_t properties() {
  hipDeviceProp_t all{.name = "Stand-in",
                      .totalGlobalMem = Gpu::kMemoryBytes,
                      .sharedMemPerBlock = Gpu::max_shared_bytes(),
                      .warpSize = static_cast<int>(Gpu::plane_dim()),
                      .maxThreadsPerBlock = 1024,
                      .maxGridSize = {INT32_MAX, Gpu::kMaxCubes, Gpu::kMaxCubes},
                      .multiProcessorCount = 1};
  fmt::format_to(all.gcnArchName, "{}:xnack-", Gpu::arch());
  return all;
}

}  // namespace

// NOLINTBEGIN(*-identifier-naming, *-inconsistent-declaration-parameter-name, *-macro-parentheses)
#define ON(index, ...) \
  return static_cast<hipError_t>(stand_in::call(index, [&]([[maybe_unused]] Gpu& gpu) { __VA_ARGS__; }))
#define DO(...) ON(current, __VA_ARGS__)

// clang-format off
const char* hipGetErrorName(hipError_t result) { return stand_in::name_of(result); }
const char* hipGetErrorString(hipError_t) { return stand_in::last_detail(); }
hipError_t hipGetDeviceCount(int* count) { DO(*count = stand_in::kGpus); }
hipError_t hipGetDeviceProperties(hipDeviceProp_t* all, int device) { ON(device, *all = properties()); }
hipError_t hipGetDevice(int* device) { DO(*device = current); }
hipError_t hipSetDevice(int device) { ON(device, current = device); }

hipError_t hipMalloc(void** start, std::size_t bytes) { DO(*start = gpu.allocate(bytes, false)); }
hipError_t hipFree(void* start) { DO(gpu.free(start, false)); }
hipError_t hipHostMalloc(void** start, std::size_t bytes, unsigned) { DO(*start = gpu.allocate(bytes, true)); }
hipError_t hipHostFree(void* start) { DO(gpu.free(start, true)); }
hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, void* from, std::size_t bytes, hipStream_t stream) {
  DO(gpu.copy(to, from, bytes, true, stream));
}
hipError_t hipMemcpyDtoHAsync(void* to, hipDeviceptr_t from, std::size_t bytes, hipStream_t stream) {
  DO(gpu.copy(to, from, bytes, false, stream));
}
hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, std::size_t bytes, hipStream_t stream) {
  DO(gpu.copy_within(to, from, bytes, stream));
}
hipError_t hipPointerGetAttribute(void* value, hipPointer_attribute, hipDeviceptr_t at) { DO(*static_cast<void**>(value) = gpu.reach(at)); }
hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, std::size_t bytes, hipStream_t stream) {
  DO(gpu.fill(to, value, bytes, stream));
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  DO(*stream = static_cast<hipStream_t>(gpu.create_stream(flags)));
}
hipError_t hipStreamDestroy(hipStream_t stream) { DO(gpu.destroy_stream(stream)); }
hipError_t hipStreamSynchronize(hipStream_t stream) { DO(gpu.sync_stream(stream)); }
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned) { DO(gpu.wait_for(stream, event)); }
hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) { DO(*event = static_cast<hipEvent_t>(gpu.create_event(flags))); }
hipError_t hipEventDestroy(hipEvent_t event) { DO(gpu.destroy_event(event)); }
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) { DO(gpu.record(event, stream)); }
hipError_t hipEventSynchronize(hipEvent_t event) { DO(gpu.sync_event(event)); }
hipError_t hipEventQuery(hipEvent_t event) { DO(gpu.query(event)); }
hipError_t hipEventElapsedTime(float* time, hipEvent_t start, hipEvent_t stop) { DO(*time = gpu.milliseconds(start, stop)); }

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode) { DO(gpu.begin_capture(stream)); }
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) { DO(*graph = static_cast<hipGraph_t>(gpu.end_capture(stream))); }
hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* loaded, hipGraph_t graph, unsigned long long) {
  DO(*loaded = static_cast<hipGraphExec_t>(gpu.instantiate(graph)));
}
hipError_t hipGraphLaunch(hipGraphExec_t graph, hipStream_t stream) { DO(gpu.launch_graph(graph, stream)); }
hipError_t hipGraphDestroy(hipGraph_t graph) { DO(gpu.destroy_graph(graph)); }
hipError_t hipGraphExecDestroy(hipGraphExec_t graph) { DO(gpu.destroy_graph(graph)); }

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) { DO(*module = static_cast<hipModule_t>(gpu.load(image))); }
hipError_t hipModuleUnload(hipModule_t module) { DO(gpu.unload(module)); }
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  DO(*function = static_cast<hipFunction_t>(gpu.function(module, name)));
}
hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x,
                                 unsigned y, unsigned z, unsigned shared_bytes, hipStream_t stream, void**, void** extra) {
  DO(if (extra != nullptr && (extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER || extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE ||
                              extra[4] != HIP_LAUNCH_PARAM_END)) stand_in::break_rule("`extra` is malformed");
     gpu.launch(function, {grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, stream, extra));
}
// clang-format on
// NOLINTEND(*-identifier-naming, *-inconsistent-declaration-parameter-name, *-macro-parentheses)
