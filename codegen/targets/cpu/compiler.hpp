#pragma once

#include <kiln/targets/cpu.hpp>

#include "codegen/back_end.hpp"
#include "codegen/targets/cpu/processor.hpp"

namespace kiln::codegen::cpu {

// The back end's `compile`, with all that the `cpu` device needs to know of the object.
Compiled<CpuObject> compile_object(const ir::Function& function, const Processor& processor,
                                   const CompileOptions& options);

// The processor and the LLVM, which decide what that makes of a function.
std::string compiler_identity(const Processor& processor);

}  // namespace kiln::codegen::cpu
