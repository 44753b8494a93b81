#include "tests/webgpu/spy.hpp"

#include <dlfcn.h>
#include <wgpu.h>

namespace kiln::testing {

WebGpuSpy& webgpu_spy() {
  static WebGpuSpy spy;
  return spy;
}

}  // namespace kiln::testing

namespace {

using kiln::testing::webgpu_spy;

#define KILN_REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(dlopen(KILN_WGPU_NATIVE, RTLD_NOW), #name))

WGPUDeviceLostCallbackInfo& on_loss() {
  static WGPUDeviceLostCallbackInfo info;
  return info;
}

}  // namespace

// NOLINTBEGIN(*-inconsistent-declaration-parameter-name)
WGPUInstance wgpuCreateInstance(const WGPUInstanceDescriptor* descriptor) {
  ++webgpu_spy().instances;
  return KILN_REAL(wgpuCreateInstance)(descriptor);
}

size_t wgpuInstanceEnumerateAdapters(WGPUInstance instance, const WGPUInstanceEnumerateAdapterOptions* options,
                                     WGPUAdapter* adapters) {
  return webgpu_spy().has_no_adapter ? 0 : KILN_REAL(wgpuInstanceEnumerateAdapters)(instance, options, adapters);
}

WGPUStatus wgpuAdapterGetInfo(WGPUAdapter adapter, WGPUAdapterInfo* info) {
  const WGPUStatus status = KILN_REAL(wgpuAdapterGetInfo)(adapter, info);
  if (webgpu_spy().is_discrete) info->adapterType = WGPUAdapterType_DiscreteGPU;
  if (webgpu_spy().is_unknown_to_vulkan) ++info->deviceID;
  return status;
}

WGPUBool wgpuAdapterHasFeature(WGPUAdapter adapter, WGPUFeatureName feature) {
  return webgpu_spy().has_no_extensions ? 0 : KILN_REAL(wgpuAdapterHasFeature)(adapter, feature);
}

WGPUStatus wgpuAdapterGetLimits(WGPUAdapter adapter, WGPULimits* limits) {
  const WGPUStatus status = KILN_REAL(wgpuAdapterGetLimits)(adapter, limits);
  if (webgpu_spy().storage_buffers != 0) limits->maxStorageBuffersPerShaderStage = webgpu_spy().storage_buffers;
  return status;
}

WGPUFuture wgpuAdapterRequestDevice(WGPUAdapter adapter, const WGPUDeviceDescriptor* descriptor,
                                    WGPURequestDeviceCallbackInfo answer) {
  ++webgpu_spy().devices;
  on_loss() = descriptor->deviceLostCallbackInfo;
  return KILN_REAL(wgpuAdapterRequestDevice)(adapter, descriptor, answer);
}

WGPUBuffer wgpuDeviceCreateBuffer(WGPUDevice device, const WGPUBufferDescriptor* descriptor) {
  if (webgpu_spy().loses_device)
    on_loss().callback(&device, WGPUDeviceLostReason_Unknown, {"unplugged", WGPU_STRLEN}, on_loss().userdata1, nullptr);
  return KILN_REAL(wgpuDeviceCreateBuffer)(device, descriptor);
}

WGPUShaderModule wgpuDeviceCreateShaderModule(WGPUDevice device, const WGPUShaderModuleDescriptor* descriptor) {
  ++webgpu_spy().shaders;
  const WGPUShaderSourceWGSL text{.chain = {.sType = WGPUSType_ShaderSourceWGSL}, .code = {"nonsense", WGPU_STRLEN}};
  const WGPUShaderModuleDescriptor spoilt{.nextInChain = &text.chain};
  return KILN_REAL(wgpuDeviceCreateShaderModule)(device, webgpu_spy().spoils_shaders ? &spoilt : descriptor);
}

void wgpuComputePassEncoderDispatchWorkgroups(WGPUComputePassEncoder pass, uint32_t x, uint32_t y, uint32_t z) {
  KILN_REAL(wgpuComputePassEncoderDispatchWorkgroups)(pass, webgpu_spy().spoils_launches ? UINT32_MAX : x, y, z);
}
// NOLINTEND(*-inconsistent-declaration-parameter-name)
