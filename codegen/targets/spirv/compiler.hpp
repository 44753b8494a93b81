#pragma once

#include <kiln/targets/spirv.hpp>

#include "codegen/back_end.hpp"

namespace kiln::codegen::spirv {

// The back end's `compile`, with all that a Vulkan device needs to know of the module.
Compiled<SpirvModule> compile_module(const ir::Function& function, const Target& target, const CompileOptions& options);

}  // namespace kiln::codegen::spirv
