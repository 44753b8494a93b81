#pragma once

#include "runtime/devices/webgpu/context.hpp"

namespace kiln::runtime::webgpu {

// A shader that is ready to launch.
struct Pipeline {
  // Throws a `DeviceError` with the driver's words if it refuses the source.
  Pipeline(const Context& gpu, std::string_view source, codegen::WgslInterface own_interface);

  codegen::WgslInterface interface;
  Owned<WGPUBindGroupLayout> layout;
  Owned<WGPUComputePipeline> handle;
};

}  // namespace kiln::runtime::webgpu
