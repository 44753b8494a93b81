#pragma once

#include <kiln/codegen/target.hpp>
#include <kiln/ir/matrix.hpp>
#include <kiln/runtime/element_types.hpp>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace kiln {

using Seconds = std::chrono::duration<double>;

struct DeviceProperties {
  std::string name;         // What `Client::open` takes.
  std::string description;  // For people.
  u32 index = 0;            // Among the devices of that name.
  std::string arch{};       // What a compiler's options call it, such as "sm_90". Empty where no compiler asks.
  u32 compute_units = 0;    // A CPU's threads, or a GPU's multiprocessors. An estimate where the driver does not tell.
  u64 max_buffer_bytes = 0;

  // What kernels are compiled for. The members below are the parts of it that programs most often need.
  codegen::Target target{};
  u32 plane_dim = target.plane_dim;
  u32 max_cube_units = target.limits.cube_units;
  u64 max_shared_bytes = target.limits.shared_bytes;  // In one cube.
  bool flushes_subnormals = !target.features.keeps_subnormals;
  // The device promises to keep NaN, infinities and the sign of zero.
  bool keeps_special_floats = target.features.keeps_special_floats;
  bool divides_exactly = target.features.divides_exactly;  // Float division and `sqrt` are correctly rounded.
  // The products that it has instructions for. Multiples of them are as fast.
  std::vector<MatrixShape> matrix_shapes = target.features.matrix_shapes;
  // A kernel that needs what the device lacks is refused.
  bool has_f64 = target.features.float64;
  bool has_64_bit_atomics = target.features.buffer_atomics64 && target.features.shared_atomics64;
  bool has_fences = target.features.device_fences;     // Both `fence_device` and `fence_cube`.
  bool has_cube_fences = target.features.cube_fences;  // `fence_cube`, which some devices have without the other.
  // Of all of a kernel's loops together, if the driver has such a limit.
  std::optional<u32> max_loop_trips =
      target.limits.loop_trips == codegen::Limits::kNone ? std::nullopt : std::optional(target.limits.loop_trips);
};

// A device, or the reason for the lack of one.
struct DeviceStatus {
  std::string name;
  std::optional<DeviceProperties> properties;
  std::string why_absent;  // Empty if there are properties.
};

// Every device that kiln knows of.
std::vector<DeviceStatus> devices();

}  // namespace kiln
