#pragma once

#include <kiln/targets/wgsl.hpp>

namespace kiln::codegen::wgsl {

// Prints a function that has only what WGSL has.
std::string print_shader(const ir::Function& function, const WgslInterface& interface, const Target& target,
                         bool source_lines);

}  // namespace kiln::codegen::wgsl
