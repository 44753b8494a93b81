// Stands in for NVIDIA's driver.
#include <cuda.h>

#include <array>
#include <bit>
#include <cstring>

#include "tests/stand_in/gpu.hpp"
#include "tests/stand_in/observed.hpp"

namespace {

using stand_in::Gpu;
using stand_in::MemoryKind;

// NOLINTBEGIN(*-avoid-non-const-global-variables)
std::array<int, stand_in::kGpus> users;  // A context is the address of its count.
std::array<int, stand_in::kGpus> creations;
thread_local std::array<CUcontext, 8> stack;
thread_local std::size_t depth = 0;
// NOLINTEND(*-avoid-non-const-global-variables)

template <class Action>
CUresult on(int index, const Action& action) {
  return static_cast<CUresult>(stand_in::call(index, action));
}

int current() {
  int* context = reinterpret_cast<int*>(stack[depth]);
  return context == nullptr ? -1 : static_cast<int>(context - users.data());
}

void* pointer(CUdeviceptr address) { return std::bit_cast<void*>(address); }

int attribute(CUdevice_attribute which) {
  const int capability = std::stoi(Gpu::arch().substr(3));
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return capability / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return capability % 10;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return Gpu::multiprocessors();
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return 2048;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return static_cast<int>(Gpu::max_shared_bytes());
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return INT32_MAX;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return Gpu::kMaxCubes;
    default: stand_in::break_rule("the stand-in has no such attribute");
  }
}

// kiln keeps one reference after its last client, so a leak must show when only that one is left.
void release(int device, Gpu& gpu) {
  --users[device];
  if (users[device] == 1) gpu.check_is_unused();
  if (users[device] == 0) gpu.reset();
}

}  // namespace

int stand_in::contexts_created(int gpu) { return creations.at(gpu); }
bool stand_in::has_context(int gpu) { return users.at(gpu) > 0; }

// NOLINTBEGIN(*-identifier-naming, *-inconsistent-declaration-parameter-name, *-macro-parentheses)
#define ON(index, ...) return on(index, [&]([[maybe_unused]] Gpu& gpu) { __VA_ARGS__; })
#define DO(...) ON(current(), __VA_ARGS__)

// clang-format off
CUresult cuGetErrorName(CUresult result, const char** name) { ON(0, *name = stand_in::name_of(result)); }
CUresult cuGetErrorString(CUresult, const char** text) { ON(0, *text = stand_in::last_detail()); }
CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { ON(0, *version = 13000); }
CUresult cuDeviceGetCount(int* count) { ON(0, *count = stand_in::kGpus); }
CUresult cuDeviceGet(CUdevice* device, int index) { ON(index, *device = index); }
CUresult cuDeviceGetName(char* name, int size, CUdevice device) { ON(device, std::strncpy(name, "Stand-in", size)); }
CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice device) { ON(device, *bytes = Gpu::kMemoryBytes); }
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) { ON(device, *value = attribute(which)); }

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  ON(device, if (++users[device] == 1) ++creations[device]; *context = reinterpret_cast<CUcontext>(&users[device]));
}
CUresult cuDevicePrimaryCtxRelease(CUdevice device) { ON(device, release(device, gpu)); }
CUresult cuCtxGetCurrent(CUcontext* context) { ON(0, *context = stack[depth]); }
CUresult cuCtxPushCurrent(CUcontext context) { ON(0, stack.at(++depth) = context); }
CUresult cuCtxPopCurrent(CUcontext* context) { DO(*context = stack[depth--]); }
CUresult cuCtxGetLimit(std::size_t* value, CUlimit) { DO(*value = 1024); }

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) { DO(*free = gpu.free_bytes(); *total = Gpu::kMemoryBytes); }
CUresult cuMemAlloc(CUdeviceptr* start, std::size_t bytes) { DO(*start = std::bit_cast<CUdeviceptr>(gpu.allocate(bytes, MemoryKind::device))); }
CUresult cuMemFree(CUdeviceptr start) { DO(gpu.free(pointer(start), false)); }
CUresult cuMemHostAlloc(void** start, std::size_t bytes, unsigned) { DO(*start = gpu.allocate(bytes, MemoryKind::pinned)); }
CUresult cuMemFreeHost(void* start) { DO(gpu.free(start, true)); }
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  DO(gpu.copy(pointer(to), from, bytes, true, stream));
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  DO(gpu.copy(to, pointer(from), bytes, false, stream));
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  DO(gpu.copy_within(pointer(to), pointer(from), bytes, stream));
}
CUresult cuPointerGetAttribute(void* value, CUpointer_attribute, CUdeviceptr at) { DO(*static_cast<void**>(value) = gpu.reach(pointer(at))); }
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream stream) {
  DO(gpu.fill(pointer(to), value, bytes, stream));
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) { DO(*stream = static_cast<CUstream>(gpu.create_stream(flags))); }
CUresult cuStreamDestroy(CUstream stream) { DO(gpu.destroy_stream(stream)); }
CUresult cuStreamSynchronize(CUstream stream) { DO(gpu.sync_stream(stream)); }
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) { DO(gpu.wait_for(stream, event)); }
CUresult cuEventCreate(CUevent* event, unsigned flags) { DO(*event = static_cast<CUevent>(gpu.create_event(flags))); }
CUresult cuEventDestroy(CUevent event) { DO(gpu.destroy_event(event)); }
CUresult cuEventRecord(CUevent event, CUstream stream) { DO(gpu.record(event, stream)); }
CUresult cuEventSynchronize(CUevent event) { DO(gpu.sync_event(event)); }
CUresult cuEventQuery(CUevent event) { DO(gpu.query(event)); }
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* time, CUevent start, CUevent stop) { DO(*time = gpu.milliseconds(start, stop)); }

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) { DO(gpu.begin_capture(stream)); }
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) { DO(*graph = static_cast<CUgraph>(gpu.end_capture(stream))); }
CUresult cuGraphInstantiateWithFlags(CUgraphExec* loaded, CUgraph graph, unsigned long long) {
  DO(*loaded = static_cast<CUgraphExec>(gpu.instantiate(graph)));
}
CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) { DO(gpu.launch_graph(graph, stream)); }
CUresult cuGraphDestroy(CUgraph graph) { DO(gpu.destroy_graph(graph)); }
CUresult cuGraphExecDestroy(CUgraphExec graph) { DO(gpu.destroy_graph(graph)); }

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned, CUjit_option*, void**) {
  DO(*module = static_cast<CUmodule>(gpu.load(image)));
}
CUresult cuModuleUnload(CUmodule module) { DO(gpu.unload(module)); }
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  DO(*function = static_cast<CUfunction>(gpu.function(module, name)));
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute, CUfunction function) { DO(gpu.kernel(function); *value = 0); }
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute, int value) { DO(gpu.allow_shared(function, value)); }
CUresult cuFuncGetParamInfo(CUfunction function, std::size_t index, std::size_t* offset, std::size_t* size) {
  DO(const stand_in::Kernel& kernel = gpu.kernel(function);
     if (index >= kernel.count) throw stand_in::Failure{stand_in::Status::invalid_value, "no such parameter"};
     *offset = kernel.offsets[index];
     *size = kernel.sizes[index]);
}
CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, unsigned y,
                        unsigned z, unsigned shared_bytes, CUstream stream, void**, void** extra) {
  DO(if (extra != nullptr && (extra[0] != CU_LAUNCH_PARAM_BUFFER_POINTER || extra[2] != CU_LAUNCH_PARAM_BUFFER_SIZE ||
                              extra[4] != CU_LAUNCH_PARAM_END)) stand_in::break_rule("`extra` is malformed");
     gpu.launch(function, {grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, stream, extra));
}
// clang-format on
// NOLINTEND(*-identifier-naming, *-inconsistent-declaration-parameter-name, *-macro-parentheses)
