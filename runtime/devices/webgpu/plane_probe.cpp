#include "runtime/devices/webgpu/plane_probe.hpp"

#include <algorithm>

#include "runtime/devices/webgpu/transfers.hpp"

namespace kiln::runtime::webgpu {
namespace {

constexpr u32 kUnits = 128;
constexpr std::string_view kSource = R"(
@group(0) @binding(0) var<storage, read_write> sizes: array<u32>;

@compute @workgroup_size(128)
fn main(@builtin(local_invocation_index) unit: u32, @builtin(subgroup_invocation_id) lane: u32,
        @builtin(subgroup_size) size: u32) {
  sizes[unit] = select(0u, size, lane == unit % size && subgroupShuffle(unit, 0u) == unit - lane);
}
)";

}  // namespace

// Intel's driver chooses from 8 to 32 for each shader, and AMD's 32 or 64.
u32 widest_plane_in(const Context& gpu, u32 subgroup) {
  constexpr u32 kIntel = 0x8086;
  return gpu.target.features.subgroups ? std::min(subgroup, gpu.adapter.vendor == kIntel ? 8U : 32U) : 0;
}

u32 find_widest_plane(const Context& gpu) {
  if (!gpu.target.features.subgroups) return 0;
  std::array<u32, kUnits> sizes{};
  const Owned<WGPUBuffer> buffer = gpu.create_buffer(sizeof sizes, WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc);
  const Pipeline pipeline(gpu, kSource, {.bindings = {{0, true}}});
  const auto queue = std::make_unique<Queue>(gpu);
  queue->launch(pipeline, std::array{buffer.get()}, {1});
  read_bytes(*queue, {buffer.get()}, std::as_writable_bytes(std::span(sizes)));
  return widest_plane_in(gpu, std::ranges::min(sizes));
}

}  // namespace kiln::runtime::webgpu
