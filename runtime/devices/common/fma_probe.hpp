#pragma once

#include "runtime/devices/device.hpp"

namespace kiln::runtime {

// Vulkan and WebGPU allow an `fma` that rounds twice, as lavapipe's and older Radeons' do, and have no query for it.
// This runs one, in each of the device's float types, from a `compile` that takes it on trust.
bool fuses_fma(Device& device, bool has_f64, const std::function<Compilation(const ir::Function&)>& compile);

}  // namespace kiln::runtime
