#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

enum class Zeros : std::uint8_t {
  written,    // Constants.
  derivable,  // Also any operand that a better optimiser might find to be one. It needs integers of each float's width.
};

// Graphics drivers take x + 0 for x and x * 0 for 0, which is wrong for -0, infinities and NaN. This gives float
// arithmetic, in place of a constant zero, a value that is zero in every launch though no compiler can tell. It must
// follow `scalarise_lines`.
Function hide_zeros(const Function& function, Zeros which);

// Takes the place of `hide_zeros` in a language that lets a driver reassociate, and cannot ask it not to. It also mixes
// such a zero into the bits of each rounded float that further arithmetic takes.
Function hide_operands(const Function& function, Zeros which);

// Mixes such a zero into the K of `(x & K) | y`, for a driver whose LLVM gets that wrong under an AVX-512 mask. It too
// must follow `scalarise_lines`.
Function hide_masks(const Function& function);

// Mixes such a zero into each i32 that is widened to 64 bits, and into the operand of an integer `abs`. Older releases
// of Mesa take the least i32 for +2^31 when they compare a widened number with a constant, and take `abs(x) >> n` for
// positive even where x is the least integer. A driver finds constants of its own, in arguments and in loops that it
// unrolls, so it would not be enough to look at kiln's. It too must follow `scalarise_lines`.
Function hide_signed_integers(const Function& function);

// Mixes such a zero into the count of each 64-bit shift that is not a constant. Mesa drops the `& 63` from a count, and
// if it then finds the count to be -32, it drops the shift too. This must follow `simplify` and `scalarise_lines`.
Function hide_shift_counts(const Function& function);

// Subtracts from such a zero in place of negating an integer, for a compiler that forgets that the least one stays
// negative. It too must follow `scalarise_lines`.
Function hide_negations(const Function& function);

// Mixes such a zero into each 64-bit product that is shifted right. If the factors fit in 16 bits, LLVM 22 for x86
// multiplies in that width and loses the sign. It too must follow `scalarise_lines`.
Function hide_shifted_products(const Function& function);

// Mixes such a zero into each constant NaN. PoCL's `floor`, `exp` and others convert their operand to an integer, which
// its compiler takes for undefined where it can tell that the operand is NaN. It too must follow `scalarise_lines`.
Function hide_nans(const Function& function);

// For a compiler that computes a value again after a barrier if it depends only on positions and uniform values, and
// crashes if that includes a float's negation. The compiler makes negations of its own, from `x * -1` or `a - b * c`.
// So this mixes a zero that is loaded from a table into each such float. It too must follow `scalarise_lines`.
Function hide_floats_of_positions(const Function& function);

}  // namespace kiln::ir
