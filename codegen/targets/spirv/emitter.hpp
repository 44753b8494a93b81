#pragma once

#include <kiln/targets/spirv.hpp>
#include <kiln/ir/function.hpp>

namespace kiln::codegen::spirv {

// Fills in the words of a module whose other members are set, for a function that `SpirvCompiler` has lowered.
void emit_module(const ir::Function& function, const Specialisation& specialisation,
                 const SpirvCompiler::Options& options, SpirvModule& module);

}  // namespace kiln::codegen::spirv
