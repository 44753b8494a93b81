#pragma once

#include <kiln/runtime/client.hpp>

#include "codegen/back_end.hpp"

namespace kiln::runtime {

// Whether KILN_DEBUG_INFO asks for kernels that debuggers and profilers can follow back to the C++.
bool wants_debug_info();

// How a device compiles a kernel. It asks for the source only if KILN_DUMP is to write that.
codegen::CompileOptions compile_options(const Specialisation& specialisation);

// Fills in what the options leave open for a device.
ClientOptions with_environment(ClientOptions options);

}  // namespace kiln::runtime
