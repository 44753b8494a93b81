#pragma once

#include <cstdint>

namespace llvm {
class Function;
}

namespace kiln::codegen::cpu {

// For processors without mask registers, after LLVM's optimisers. Holds each plane's masks as vectors of i32, where
// LLVM would pack and unpack them at every block's edge. Masked loads and stores become AVX2's own instructions: LLVM
// 22 turns a masked load, part of whose mask it knows to be empty, into a plain one. Leaves dead code.
void widen_masks(llvm::Function& function, std::uint32_t plane_width);

}  // namespace kiln::codegen::cpu
