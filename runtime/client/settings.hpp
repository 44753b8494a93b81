#pragma once

#include <kiln/runtime/client.hpp>


namespace kiln::runtime {

// Whether KILN_DEBUG_INFO asks for kernels that debuggers and profilers can follow back to the C++.
bool wants_debug_info();

// Fills in what the options leave open for a device.
ClientOptions with_environment(ClientOptions options);

}  // namespace kiln::runtime
