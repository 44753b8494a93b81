#pragma once

#include <kiln/runtime/client.hpp>

namespace kiln::runtime {

// A device that compiles the `MetalCompiler`'s source for the host, against `shim.hpp`, and runs it on the stand-in.
Client open_metal_stand_in();

}  // namespace kiln::runtime
