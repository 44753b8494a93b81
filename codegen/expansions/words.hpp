#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

struct ArrayPlacement {
  ResourceId home{};        // The array that is accessed in its stead. Only buffers share one.
  bool is_aligned = false;  // To the size of its lines, within its home.
};

// For a target that addresses nothing narrower than 32 bits, and has lines only of two or four such numbers. Other
// lines are stored lane by lane. A buffer or a shared array of narrow numbers, or one that is home to several types,
// becomes one of u32, and a store to part of a word becomes two atomics. Indices become u32, and atomics must be on
// 32-bit integers.
//
// With `has_starts`, it adds a u32 parameter for each buffer: how many of its scalars lie before it in its home.
Function expand_to_words(const Function& function, const ResourceTable<ArrayPlacement>& placements, bool has_starts);

}  // namespace kiln::ir
