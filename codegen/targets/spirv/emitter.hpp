#pragma once

#include <kiln/ir/function.hpp>
#include <kiln/targets/spirv.hpp>

#include "codegen/back_end.hpp"

namespace kiln::codegen::spirv {

// Fills in the words of a module whose other members are set, for a function from `legalise`.
void emit_module(const ir::Function& function, const Target& target, const CompileOptions& options,
                 SpirvModule& module);

}  // namespace kiln::codegen::spirv
