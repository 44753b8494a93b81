#pragma once

#include "codegen/targets/cpu/processor.hpp"

namespace llvm {
class Module;
}

// Workarounds for patterns that LLVM 22 is known to miscompile. The numbers in the comments are those of llvm-project's
// bug reports, and `tests/conformance/miscompile_test.cpp` has a kernel for each.
namespace kiln::codegen::cpu {

// Call it before LLVM's optimisers. InstCombine turns `select(m, masked.load(p, m), x)` into one load, and puts that
// where the select was, past any store in between (215453). A `freeze` after each masked load hides the pattern.
void pin_masked_loads(llvm::Module& module);

// Call it after LLVM's optimisers. It removes the freezes of `pin_masked_loads`, and puts `llvm.arithmetic.fence`
// between the instructions that the x86 back end would combine wrongly. A fence emits no instruction.
void fence_miscompiles(llvm::Module& module, const InstructionSet& isa);

}  // namespace kiln::codegen::cpu
