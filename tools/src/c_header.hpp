#pragma once

#include <kiln/codegen/cpu_compiler.hpp>

#include <string>

namespace kiln::tools {

// C99 that launches an object's kernel with nothing of kiln. Throws an `Error` for a kernel that prints or asserts.
std::string c_header_for(const codegen::CpuObject& object, const std::string& arch);

}  // namespace kiln::tools
