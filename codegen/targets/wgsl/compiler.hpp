#pragma once

#include <kiln/targets/wgsl.hpp>

#include "codegen/back_end.hpp"

namespace kiln::codegen::wgsl {

// What is left of a device's features in WGSL.
Features expressible(Features features);

// The back end's `compile`, with all that a WebGPU device needs to know of the shader.
Compiled<WgslInterface> compile_shader(const ir::Function& function, const Target& target, const CompileOptions& given);

}  // namespace kiln::codegen::wgsl
