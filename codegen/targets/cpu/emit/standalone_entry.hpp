#pragma once

#include <string>

namespace llvm {
class Module;
}

namespace kiln::codegen::cpu {

// Puts a `StandaloneEntry` in front of the module's `CpuEntry`, and gives it that function's symbol. It does for an
// object that runs without kiln what the runtime otherwise does: it gives the kernel the default floating-point mode
// and, if asked, another stack.
void add_standalone_entry(llvm::Module& module, const std::string& symbol);

}  // namespace kiln::codegen::cpu
