#pragma once

#include <kiln/runtime/client.hpp>

namespace kiln::runtime {

// Compiles for AArch64 with NEON, and runs each launch under qemu on a copy of its buffers.
Client open_emulated_client();

}  // namespace kiln::runtime
