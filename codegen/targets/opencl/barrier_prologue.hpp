#pragma once

#include <kiln/ir/function.hpp>

#include <string_view>

namespace kiln::codegen::opencl {

// Statements that begin a kernel which PoCL 7 would take too long to compile. Other runtimes do not see them.
std::string_view barrier_prologue(const ir::Function& function);

}  // namespace kiln::codegen::opencl
