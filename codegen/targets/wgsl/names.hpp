#pragma once

#include <string>

namespace kiln::codegen::wgsl {

// Whether WGSL or the emitter has a use of its own for the identifier.
bool is_reserved(const std::string& name);

}  // namespace kiln::codegen::wgsl
