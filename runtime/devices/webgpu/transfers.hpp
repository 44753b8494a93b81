#pragma once

#include "runtime/devices/webgpu/queue.hpp"

// Any bytes, where WebGPU moves only whole words. A part of a word goes through the host, and so waits for the device.
namespace kiln::runtime::webgpu {

void read_bytes(Queue& queue, Place from, std::span<std::byte> to);

// `ends_buffer` says that the rest of the last word is padding.
void write_bytes(Queue& queue, Place to, std::span<const std::byte> from, bool ends_buffer);

// The ranges do not overlap, but may lie in one buffer.
void copy_bytes(const Context& gpu, Queue& queue, Place from, Place to, u64 bytes);

}  // namespace kiln::runtime::webgpu
