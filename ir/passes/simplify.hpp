#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Folds constants and identities, merges equal values and repeated loads, takes the known arm of an `if`, and turns an
// `if` with small pure arms into selects. Every result stays the same to the bit, unless the kernel is `Math::fast`.
Function simplify(const Function& function);

}  // namespace kiln::ir
