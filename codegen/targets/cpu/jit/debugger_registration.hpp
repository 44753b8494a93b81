#pragma once

namespace llvm::orc {
class ObjectLinkingLayer;
}

namespace kiln::codegen {

// Makes a layer tell debuggers of each object that it links, by GDB's JIT interface, and list its functions in the file
// where `perf` looks for them.
void register_with_debuggers(llvm::orc::ObjectLinkingLayer& layer);

}  // namespace kiln::codegen
