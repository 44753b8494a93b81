#include "runtime/devices/webgpu/queue.hpp"

#include <kiln/runtime/inline_vector.hpp>
#include <kiln/support/error.hpp>

#include <bit>
#include <utility>

namespace kiln::runtime::webgpu {
namespace {

constexpr u32 kMaxCommands = 256;

// A watchdog times a submission as a whole, so launches of any size go by themselves.
constexpr u64 kMaxUnits = u64{1} << 20;

u64 rounded_up(u64 bytes, u64 multiple) { return (bytes + multiple - 1) / multiple * multiple; }

}  // namespace

Queue::Queue(const Context& gpu)
    : gpu_(&gpu), arguments_(gpu.create_buffer(kArgumentBytes, WGPUBufferUsage_Uniform | WGPUBufferUsage_CopyDst)) {}

// Once a batch has been lost, no later result can be trusted.
void Queue::check(std::string_view action) {
  try {
    gpu_->check(action);
  } catch (const Error& error) {
    if (failure_.empty()) failure_ = error.what();
  }
  if (!failure_.empty()) throw DeviceError(failure_);
}

WGPUCommandEncoder Queue::encoder() {
  check("record a command");
  if (!encoder_)
    encoder_ = {gpu_->wgpuDeviceCreateCommandEncoder(gpu_->device(), nullptr), gpu_->wgpuCommandEncoderRelease};
  ++commands_;
  return encoder_.get();
}

void Queue::end_pass() {
  if (pass_) gpu_->wgpuComputePassEncoderEnd(std::exchange(pass_, {}).get());
}

WGPUCommandEncoder Queue::outside_pass() {
  end_pass();
  return encoder();
}

std::byte* Queue::arguments_for(const Pipeline& pipeline) {
  if (argument_bytes_ + pipeline.interface.arguments.bytes > kArgumentBytes) submit();
  return host_arguments_.data() + argument_bytes_;
}

void Queue::launch(const Pipeline& pipeline, std::span<const WGPUBuffer> buffers, CubeCount count) {
  detail::InlineVector<WGPUBindGroupEntry, 32> entries;
  const auto bind = [&](WGPUBuffer buffer, u64 offset, u64 size) {
    entries.push_back(
        {.binding = static_cast<u32>(entries.span().size()), .buffer = buffer, .offset = offset, .size = size});
  };
  for (WGPUBuffer buffer : buffers) bind(buffer, 0, WGPU_WHOLE_SIZE);
  const u64 bytes = rounded_up(pipeline.interface.arguments.bytes, 16);
  if (bytes > 0) bind(arguments_.get(), argument_bytes_, bytes);
  const WGPUBindGroupDescriptor descriptor{
      .layout = pipeline.layout.get(), .entryCount = entries.span().size(), .entries = entries.span().data()};
  const Owned<WGPUBindGroup> group(gpu_->wgpuDeviceCreateBindGroup(gpu_->device(), &descriptor),
                                   gpu_->wgpuBindGroupRelease);
  gpu_->check("bind a kernel's arguments");

  WGPUCommandEncoder commands = encoder();
  argument_bytes_ += rounded_up(bytes, gpu_->limits.minUniformBufferOffsetAlignment);
  if (!pass_)
    pass_ = {gpu_->wgpuCommandEncoderBeginComputePass(commands, nullptr), gpu_->wgpuComputePassEncoderRelease};
  gpu_->wgpuComputePassEncoderSetPipeline(pass_.get(), pipeline.handle.get());
  gpu_->wgpuComputePassEncoderSetBindGroup(pass_.get(), 0, group.get(), 0, nullptr);
  gpu_->wgpuComputePassEncoderDispatchWorkgroups(pass_.get(), count.x, count.y, count.z);
  check("record a launch");
}

void Queue::copy(Place from, Place to, u64 bytes) {
  gpu_->wgpuCommandEncoderCopyBufferToBuffer(outside_pass(), from.buffer, from.offset, to.buffer, to.offset, bytes);
  check("record a copy");
}

void Queue::clear(Place place, u64 bytes) {
  gpu_->wgpuCommandEncoderClearBuffer(outside_pass(), place.buffer, place.offset, bytes);
  check("record a clear");
}

// A write takes effect before the next batch, so that must not hold earlier commands.
void Queue::write(Place to, std::span<const std::byte> from) {
  if (commands_ > 0 || staged_bytes_ + from.size() > kMaxStagedBytes) submit();
  encoder();
  commands_ = 0;
  constexpr u64 kOverhead = 4096;  // Each write has a buffer of its own.
  staged_bytes_ += from.size() + kOverhead;
  gpu_->wgpuQueueWriteBuffer(gpu_->queue(), to.buffer, to.offset, from.data(), from.size());
  gpu_->check("write to a buffer");
}

std::span<const std::byte> Queue::read(Place from, u64 bytes) {
  check("read from a buffer");
  if (std::exchange(is_mapped_, false)) gpu_->wgpuBufferUnmap(readback_.get());
  if (bytes > readback_bytes_) {
    readback_ = gpu_->create_buffer(std::bit_ceil(bytes), WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst);
    readback_bytes_ = std::bit_ceil(bytes);
  }
  copy(from, {readback_.get()}, bytes);
  submit();
  const auto on_mapped = [](WGPUMapAsyncStatus status, WGPUStringView, void* is_mapped, void*) {
    *static_cast<bool*>(is_mapped) = status == WGPUMapAsyncStatus_Success;
  };
  gpu_->wgpuBufferMapAsync(
      readback_.get(), WGPUMapMode_Read, 0, bytes,
      {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_mapped, .userdata1 = &is_mapped_});
  wait();
  if (!is_mapped_) throw DeviceError(gpu_->name + " failed to map a buffer");
  return {static_cast<const std::byte*>(gpu_->wgpuBufferGetConstMappedRange(readback_.get(), 0, bytes)), bytes};
}

void Queue::submit() {
  if (!is_open()) return;
  end_pass();
  const Owned<WGPUCommandBuffer> batch(gpu_->wgpuCommandEncoderFinish(std::exchange(encoder_, {}).get(), nullptr),
                                       gpu_->wgpuCommandBufferRelease);
  const u64 bytes = std::exchange(argument_bytes_, 0);
  commands_ = 0;
  units_ = staged_bytes_ = 0;
  if (bytes > 0) gpu_->wgpuQueueWriteBuffer(gpu_->queue(), arguments_.get(), 0, host_arguments_.data(), bytes);
  check("submit its work");
  WGPUCommandBuffer commands = batch.get();
  const auto earlier = std::exchange(last_batch_, gpu_->wgpuQueueSubmitForIndex(gpu_->queue(), 1, &commands));
  check("submit its work");
  if (earlier) gpu_->wgpuDevicePoll(gpu_->device(), 1, &*earlier);
  last_look_ = std::chrono::steady_clock::now();
}

void Queue::submit_if_due(u64 units) {
  if (!is_open()) return;
  check("submit its work");
  units_ += units;
  const auto has_run_dry = [&] {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_look_ < kSubmissionInterval) return false;
    last_look_ = now;  // Asking costs as much as a launch.
    return gpu_->wgpuDevicePoll(gpu_->device(), 0, nullptr) != 0;
  };
  if (commands_ >= kMaxCommands || units_ >= kMaxUnits || has_run_dry()) submit();
}

void Queue::wait() {
  submit();
  check("finish its work");
  gpu_->wgpuDevicePoll(gpu_->device(), 1, nullptr);
  check("finish its work");
}

}  // namespace kiln::runtime::webgpu
