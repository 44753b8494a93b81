#pragma once

#include <kiln/runtime/cube_count.hpp>

#include <array>
#include <chrono>
#include <optional>
#include <span>

#include "runtime/devices/webgpu/pipeline.hpp"

namespace kiln::runtime::webgpu {

// A byte of a buffer.
struct Place {
  WGPUBuffer buffer;
  u64 offset = 0;

  Place operator+(u64 bytes) const { return {buffer, offset + bytes}; }
};

// Gathers commands into batches, of which at most two are pending. WebGPU orders them, and keeps what they use alive.
// Offsets and sizes are whole words. The caller serialises calls.
class Queue {
 public:
  static constexpr u64 kArgumentBytes = u64{64} << 10;  // For a whole batch.
  static constexpr u64 kMaxStagedBytes = u64{16} << 20;
  static constexpr std::chrono::microseconds kSubmissionInterval{200};

  explicit Queue(const Context& gpu);

  // Where the next launch's arguments go.
  std::byte* arguments_for(const Pipeline& pipeline);

  // Takes a buffer for each of the pipeline's bindings.
  void launch(const Pipeline& pipeline, std::span<const WGPUBuffer> buffers, CubeCount count);

  void copy(Place from, Place to, u64 bytes);  // Between two buffers.
  void clear(Place place, u64 bytes);

  // Each moves at most `kMaxStagedBytes`. What `read` gives lasts until it is next called.
  void write(Place to, std::span<const std::byte> from);
  std::span<const std::byte> read(Place from, u64 bytes);

  [[nodiscard]] bool is_open() const { return static_cast<bool>(encoder_); }

  // After a command, with the units that it launched.
  void submit_if_due(u64 units);

  // Throws a `DeviceError` if any batch has failed.
  void wait();

 private:
  WGPUCommandEncoder encoder();
  WGPUCommandEncoder outside_pass();
  void end_pass();
  void submit();
  void check(std::string_view action);

  const Context* gpu_;
  Owned<WGPUBuffer> arguments_;
  std::array<std::byte, kArgumentBytes> host_arguments_{};
  u64 argument_bytes_ = 0;
  Owned<WGPUBuffer> readback_;
  u64 readback_bytes_ = 0;
  bool is_mapped_ = false;
  Owned<WGPUCommandEncoder> encoder_;
  Owned<WGPUComputePassEncoder> pass_;
  u32 commands_ = 0;
  u64 units_ = 0;
  u64 staged_bytes_ = 0;
  std::optional<WGPUSubmissionIndex> last_batch_;
  std::chrono::steady_clock::time_point last_look_;
  std::string failure_;
};

}  // namespace kiln::runtime::webgpu
