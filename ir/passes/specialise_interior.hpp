#pragma once

#include <kiln/ir/function.hpp>

#include <optional>

namespace kiln::ir {

// Away from the edges of its data, a kernel's bounds checks all pass, its tests such as `i < n` go one way in every
// unit, and its clamps do not bind.
struct Interior {
  Function kernel;  // Without any of those.

  // Whether `kernel` does the same as the original in a cube. It is pure and straight, reads no position but the
  // cube's, and ends by storing the answer in a shared array of its own.
  Function test;
};

// For a function with its positions expanded and its bounds checks inserted. Gives nothing if there is too little to
// gain for a second copy of the code.
std::optional<Interior> specialise_interior(const Function& function);

}  // namespace kiln::ir
