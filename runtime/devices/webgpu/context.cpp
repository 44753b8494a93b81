#include "runtime/devices/webgpu/context.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "codegen/targets/wgsl/compiler.hpp"
#include "runtime/devices/common/graphics_drivers.hpp"
#include "runtime/devices/common/kept_instance.hpp"
#include "runtime/devices/webgpu/queue.hpp"

namespace kiln::runtime::webgpu {
namespace {

struct Failure {
  WGPUErrorType type;
  std::string message;
};

// wgpu reports a failure on the thread whose call failed, before that returns. Error scopes are no use with threads,
// since a device has one stack of them.
std::optional<Failure>& first_failure() {
  thread_local std::optional<Failure> failure;
  return failure;
}

void note_failure(const WGPUDevice* /*device*/, WGPUErrorType type, WGPUStringView message, void* /*first*/,
                  void* /*second*/) {
  if (!first_failure()) first_failure() = {type, one_line(message)};
}

int rank(const Adapter& adapter) {
  switch (adapter.type) {
    case WGPUAdapterType_DiscreteGPU: return 0;
    case WGPUAdapterType_CPU: return 2;
    default: return 1;
  }
}

}  // namespace

Instance::Instance() {
  // OpenGL is left out: it has too little for compute, and its start-up prints. The flag keeps the default flags away,
  // which check indirect launches with shaders that take long to compile.
  const WGPUInstanceExtras extras{.chain = {.sType = static_cast<WGPUSType>(WGPUSType_InstanceExtras)},
                                  .backends = WGPUInstanceBackend_Primary,
                                  .flags = WGPUInstanceFlag_DiscardHalLabels};
  const WGPUInstanceDescriptor descriptor{.nextInChain = &extras.chain};
  handle_ = KeptInstance<WGPUInstanceImpl>::get_or([&] {
    WGPUInstance created = wgpuCreateInstance(&descriptor);
    if (created == nullptr) throw DeviceError("wgpuCreateInstance failed");
    return std::shared_ptr<WGPUInstanceImpl>(created, wgpuInstanceRelease);
  });
  std::vector<WGPUAdapter> found(wgpuInstanceEnumerateAdapters(handle_.get(), nullptr, nullptr));
  if (found.empty()) throw Error("the library found no adapter; on Linux it needs a Vulkan driver");
  wgpuInstanceEnumerateAdapters(handle_.get(), nullptr, found.data());
  for (WGPUAdapter handle : found) {
    WGPUAdapterInfo info{.adapterType = WGPUAdapterType_Unknown};
    wgpuAdapterGetInfo(handle, &info);
    adapters.push_back(
        {{handle, wgpuAdapterRelease},
         fmt::format("{}, {} {}", one_line(info.device), one_line(info.vendor), one_line(info.description)),
         info.adapterType,
         info.vendorID,
         info.deviceID});
    wgpuAdapterInfoFreeMembers(info);
  }
  std::ranges::stable_sort(adapters, {}, rank);
}

void Instance::keep() const { KeptInstance<WGPUInstanceImpl>::keep(handle_); }

Context::Context(u32 index)
    : adapter(adapters.at(index)), name(fmt::format("device \"webgpu\" ({})", adapter.description)) {
  if (wgpuAdapterGetLimits(adapter.handle.get(), &limits) != WGPUStatus_Success)
    throw DeviceError("wgpuAdapterGetLimits failed");
  find_target();
}

// Releasing a device waits for it.
Context::~Context() {
  if (is_lost_) device_.abandon();
}

void Context::find_target() {
  const auto take = [&](WGPUNativeFeature native) {
    const auto feature = static_cast<WGPUFeatureName>(native);
    const bool has = wgpuAdapterHasFeature(adapter.handle.get(), feature) != 0;
    if (has) wanted_.push_back(feature);
    return has;
  };
  target = codegen::find_target("wgsl");
  target.name = name;
  target.features = codegen::wgsl::expressible({.float64 = take(WGPUNativeFeature_ShaderF64),
                                                .int64 = take(WGPUNativeFeature_ShaderInt64),
                                                .subgroups = take(WGPUNativeFeature_Subgroup)});
  codegen::Limits& own = target.limits;
  own.cube_units = std::min({limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX, 1024U});
  own.shared_bytes = limits.maxComputeWorkgroupStorageSize;
  own.argument_bytes = static_cast<u32>(std::min(Queue::kArgumentBytes, limits.maxUniformBufferBindingSize));
  // The arguments take a binding too.
  own.buffers = std::min(limits.maxStorageBuffersPerShaderStage, limits.maxBindingsPerBindGroup - 1);
  own.nesting = 127;
  target.workarounds.rejects_subgroup_directive = true;
  const GraphicsDriver driver = adapter.description.starts_with("llvmpipe")      ? GraphicsDriver::lavapipe
                                : adapter.description.starts_with("SwiftShader") ? GraphicsDriver::swiftshader
                                                                                 : GraphicsDriver::other;
  adapt_to_driver(target, driver, adapter.description, false);
}

void Context::open() {
  const auto on_loss = [](const WGPUDevice*, WGPUDeviceLostReason, WGPUStringView why, void* context, void*) {
    static_cast<Context*>(context)->lose(why);
  };
  const WGPUDeviceDescriptor descriptor{
      .requiredFeatureCount = wanted_.size(),
      .requiredFeatures = wanted_.data(),
      .requiredLimits = &limits,
      .deviceLostCallbackInfo = {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_loss, .userdata1 = this},
      .uncapturedErrorCallbackInfo = {.callback = note_failure}};

  // wgpu answers before it returns.
  WGPUDevice opened = nullptr;
  std::string problem;
  const auto on_answer = [](WGPURequestDeviceStatus, WGPUDevice given, WGPUStringView message, void* to, void* why) {
    *static_cast<WGPUDevice*>(to) = given;
    *static_cast<std::string*>(why) = one_line(message);
  };
  wgpuAdapterRequestDevice(adapter.handle.get(), &descriptor,
                           {.mode = WGPUCallbackMode_AllowSpontaneous,
                            .callback = on_answer,
                            .userdata1 = static_cast<void*>(&opened),
                            .userdata2 = &problem});
  if (opened == nullptr) throw DeviceError(fmt::format("{} did not open: {}", adapter.description, problem));
  device_ = {opened, wgpuDeviceRelease};
  queue_ = {wgpuDeviceGetQueue(device()), wgpuQueueRelease};
}

void Context::lose(WGPUStringView why) {
  std::call_once(loss_, [&] { why_lost_ = one_line(why); });
  is_lost_ = true;
}

void Context::check(std::string_view action) const {
  const std::optional<Failure> failure = std::exchange(first_failure(), std::nullopt);
  if (is_lost_) throw DeviceError(fmt::format("{} is lost: {}", name, why_lost_));
  if (!failure) return;
  const std::string message = fmt::format("{} failed to {}: {}", name, action, failure->message);
  if (failure->type == WGPUErrorType_OutOfMemory) throw OutOfMemory(message);
  throw DeviceError(message);
}

Owned<WGPUBuffer> Context::create_buffer(u64 bytes, WGPUBufferUsage usage) const {
  const WGPUBufferDescriptor descriptor{.usage = usage, .size = bytes};
  Owned<WGPUBuffer> buffer(wgpuDeviceCreateBuffer(device(), &descriptor), wgpuBufferRelease);
  check("make a buffer");
  return buffer;
}

}  // namespace kiln::runtime::webgpu
