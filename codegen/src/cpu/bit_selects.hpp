#pragma once

namespace llvm {
class Function;
}

namespace kiln::codegen::cpu {

// For processors with mask registers, after LLVM's optimisers. LLVM 22 makes `c ? (x & K) | (y & ~K) : x` one masked
// `vpternlog`, and gives it the wrong truth table. This keeps such a merge of bits apart from the `select`.
void fence_bit_selects(llvm::Function& function);

}  // namespace kiln::codegen::cpu
