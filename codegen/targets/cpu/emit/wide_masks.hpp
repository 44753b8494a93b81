#pragma once

#include <cstdint>

namespace llvm {
class Function;
}

namespace kiln::codegen::cpu {

// Rewrites each plane's masks from vectors of i1 to vectors of i32, for processors without mask registers. LLVM would
// otherwise pack and unpack them at every boundary between blocks. It also replaces masked loads and stores by AVX2's
// own intrinsics, because LLVM 22 turns a masked load into a plain one if it knows that part of the mask is empty. Call
// it after LLVM's optimisers. It leaves dead code behind.
void widen_masks(llvm::Function& function, std::uint32_t plane_width);

}  // namespace kiln::codegen::cpu
