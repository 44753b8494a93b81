#pragma once

#include <string>

namespace llvm {
class Module;
}

namespace kiln::codegen::cpu {

// Wraps the module's `CpuEntry` in a `StandaloneEntry`, which takes over its symbol. An object that runs without kiln
// needs the wrapper to do what the runtime otherwise would: set the default floating-point mode and, if the caller
// asks, switch to another stack.
// `room` is the bytes at the start of the scratch that are for private copies.
void add_standalone_entry(llvm::Module& module, const std::string& symbol, std::uint32_t room);

}  // namespace kiln::codegen::cpu
