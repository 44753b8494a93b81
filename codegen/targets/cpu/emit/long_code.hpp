#pragma once

namespace llvm {
class Module;
}

// Keeps the time to compile linear in a kernel's size. Many parts of LLVM take time that is quadratic in the size of a
// function: its SSA construction, its constant pool, its numbering of instructions and its live ranges.
namespace kiln::codegen::cpu {

// Cuts each long function into pieces of bounded size, which become functions of their own. Call it before LLVM's
// optimisers. The original function is left as a driver loop:
//
//   for (entry = 0; entry != kDone;) entry = piece_of(entry)(frame, entry);
//
// A branch to another piece becomes a return of the target's number, and a value that crosses from one piece to another
// goes through the frame. A loop that is not too long itself is never cut, so a crossing costs a few loads and stores
// for thousands of instructions.
void split_long_functions(llvm::Module& module);

// Cuts long chains of integer operations with fences. Call it after LLVM's optimisers. Instruction selection moves each
// constant to the end of such a chain one link at a time, which takes cubic time for many `sum += unit_pos() * k`.
void cut_long_chains(llvm::Module& module);

}  // namespace kiln::codegen::cpu
