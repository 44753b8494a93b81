#pragma once

#include <kiln/ir/function.hpp>

#include <cstdint>
#include <functional>

#include "ir/expr.hpp"

namespace kiln::ir {

// Whether it is one of those below.
constexpr bool is_bit_operation(Op op) {
  return op == Op::popcount || op == Op::leading_zeros || op == Op::trailing_zeros || op == Op::reverse_bits ||
         op == Op::mul_hi;
}

// Writes popcount, leading_zeros, trailing_zeros, reverse_bits and mul_hi with those on 32 bits, but for the scalar
// types that the target has them for.
Function expand_bit_operations(const Function& function, const std::function<bool(Op, Type)>& is_native);

// `mul_hi` of two 64-bit integers, from the four products of their halves. The result is a u64.
Expr mul_hi_by_halves(Expr signed_a, Expr signed_b);

}  // namespace kiln::ir
