#pragma once

#include <kiln/runtime/devices.hpp>
#include <kiln/targets/opencl.hpp>

#include "runtime/devices/common/gpu_size.hpp"
#include "runtime/devices/opencl/api.hpp"

namespace kiln::runtime::opencl {

// What a device can do, and how to compile for it.
struct Abilities {
  // Throws an `Error` if it cannot run kiln's kernels, or has no planes of that width. 0 asks for its usual ones.
  Abilities(cl_device_id device, u32 index, u32 plane_dim);

  DeviceProperties properties;
  GpuSize size;
  std::string build_options;
  std::string identity;
  bool is_cpu;
  bool runs_any_cube = false;  // Whatever size it reports as a kernel's largest.
};

}  // namespace kiln::runtime::opencl
