#pragma once

#include <wgpu.h>

#include <memory>
#include <string>
#include <string_view>

namespace kiln::runtime::webgpu {

// clang-format off
#define KILN_WEBGPU_FUNCTIONS(X) \
  X(wgpuGetVersion) X(wgpuCreateInstance) X(wgpuInstanceRelease) X(wgpuInstanceEnumerateAdapters) \
  X(wgpuAdapterGetInfo) X(wgpuAdapterInfoFreeMembers) X(wgpuAdapterGetLimits) X(wgpuAdapterHasFeature) \
  X(wgpuAdapterRequestDevice) X(wgpuAdapterRelease) X(wgpuDeviceGetQueue) X(wgpuDevicePoll) X(wgpuDeviceRelease) \
  X(wgpuQueueWriteBuffer) X(wgpuQueueSubmitForIndex) X(wgpuQueueRelease) \
  X(wgpuDeviceCreateBuffer) X(wgpuBufferMapAsync) X(wgpuBufferGetConstMappedRange) X(wgpuBufferUnmap) \
  X(wgpuBufferRelease) X(wgpuDeviceCreateShaderModule) X(wgpuShaderModuleRelease) \
  X(wgpuDeviceCreateBindGroupLayout) X(wgpuBindGroupLayoutRelease) X(wgpuDeviceCreateBindGroup) X(wgpuBindGroupRelease) \
  X(wgpuDeviceCreatePipelineLayout) X(wgpuPipelineLayoutRelease) \
  X(wgpuDeviceCreateComputePipeline) X(wgpuComputePipelineRelease) \
  X(wgpuDeviceCreateCommandEncoder) X(wgpuCommandEncoderCopyBufferToBuffer) X(wgpuCommandEncoderClearBuffer) \
  X(wgpuCommandEncoderBeginComputePass) X(wgpuCommandEncoderFinish) X(wgpuCommandEncoderRelease) \
  X(wgpuComputePassEncoderSetPipeline) X(wgpuComputePassEncoderSetBindGroup) \
  X(wgpuComputePassEncoderDispatchWorkgroups) X(wgpuComputePassEncoderEnd) X(wgpuComputePassEncoderRelease) \
  X(wgpuCommandBufferRelease)
// clang-format on

#define KILN_WEBGPU_DECLARE(name) decltype(::name)* name = nullptr;  // NOLINT(bugprone-macro-parentheses)

// The functions of the library that is opened at run time.
struct Api {
  Api();  // Throws an `Error` that says why there is no WebGPU.

  KILN_WEBGPU_FUNCTIONS(KILN_WEBGPU_DECLARE)
  std::string identity;
};

// One reference to an object, with the function that releases it.
template <class Handle>
class Owned {
 public:
  Owned() = default;
  Owned(Handle handle, void (*release)(Handle)) : pointer_(handle, release) {}

  [[nodiscard]] Handle get() const { return pointer_.get(); }
  explicit operator bool() const { return pointer_ != nullptr; }
  Handle abandon() { return pointer_.release(); }

 private:
  std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)> pointer_{nullptr, nullptr};
};

inline WGPUStringView view(std::string_view text) { return {text.data(), text.size()}; }

// With each run of white space as one space.
std::string one_line(WGPUStringView text);

}  // namespace kiln::runtime::webgpu
