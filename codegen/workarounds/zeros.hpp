#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// The passes in this file block a driver's faulty optimisations by mixing `hidden_zero`, or a similar value, into an
// operand. That changes no result, but the driver no longer sees the pattern. This enum says which operands of float
// arithmetic to treat as possible zeros.
enum class Zeros : std::uint8_t {
  written,    // Only constant zeros.
  derivable,  // Also any operand that a driver might prove to be zero. This needs integers as wide as each float.
};

// Graphics drivers simplify x + 0 to x and x * 0 to 0, which is wrong for -0, infinities and NaN. This pass replaces
// each constant zero in float arithmetic by a hidden one. It must follow `scalarise_lines`.
Function hide_zeros(const Function& function, Zeros which);

// Replaces `hide_zeros` for a language that lets a driver reassociate floats, and has no way to forbid it. It also
// mixes a hidden zero into the bits of each rounded result that further arithmetic uses.
Function hide_operands(const Function& function, Zeros which);

// Mixes a hidden zero into the constant K of `(x & K) | y`, for a driver whose LLVM miscompiles that pattern under an
// AVX-512 mask. It must follow `scalarise_lines`.
Function hide_masks(const Function& function);

// Mixes a hidden zero into each i32 that is widened to 64 bits, and into the operand of an integer `abs`. Older
// releases of Mesa treat the least i32 as +2^31 when they compare a widened number with a constant, and assume that
// `abs(x) >> n` is positive even if x is the least integer. Checking only kiln's constants would not be enough, because
// a driver finds more in arguments and in the loops that it unrolls. It must follow `scalarise_lines`.
Function hide_signed_integers(const Function& function);

// Mixes a hidden zero into the count of each 64-bit shift, unless the count is a constant. Mesa drops the `& 63` from a
// count, and if it then finds the count to be -32, it drops the shift too. It must follow `simplify` and
// `scalarise_lines`.
Function hide_shift_counts(const Function& function);

// Replaces an integer `-x` by a hidden zero minus x, for a compiler that forgets that negating the least integer gives
// a negative result. It must follow `scalarise_lines`.
Function hide_negations(const Function& function);

// Mixes a hidden zero into each 64-bit product that is shifted right. If the factors fit in 16 bits, LLVM 22 for x86
// multiplies in that width and loses the sign. It must follow `scalarise_lines`.
Function hide_shifted_products(const Function& function);

// Mixes a hidden zero into each constant NaN, and into the operands of each math function. PoCL's `floor`, `exp` and
// others convert their operand to an integer, and its compiler treats that as undefined if it can tell that the operand
// is NaN or too large. It must follow `scalarise_lines`.
Function hide_nans(const Function& function);

// For a compiler that recomputes a value after a barrier if it depends only on positions and uniform values, and that
// crashes if the recomputed code negates a float. Avoiding negations is not enough, because the compiler creates its
// own from `x * -1` or `a - b * c`. This pass therefore mixes a zero that is loaded from a table into each such float,
// so that it cannot be recomputed. It must follow `scalarise_lines`.
Function hide_floats_of_positions(const Function& function);

}  // namespace kiln::ir
