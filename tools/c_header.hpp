#pragma once

#include <filesystem>
#include <string>

#include "codegen/targets/cpu/standalone.hpp"

namespace kiln::tools {

// A C header whose inline functions launch the kernel with typed arguments and nothing of kiln's. Throws an `Error` if
// the kernel needs the runtime.
std::string c_header_for(const codegen::StandaloneKernel& kernel, const codegen::Origin& origin,
                         const std::string& arch);

// Whether a file is such a header.
bool is_c_header(const std::filesystem::path& path);

}  // namespace kiln::tools
