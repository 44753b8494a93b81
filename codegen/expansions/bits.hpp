#pragma once

#include <kiln/ir/function.hpp>

#include <cstdint>

namespace kiln::ir {

// Leaves popcount, leading_zeros, trailing_zeros, reverse_bits and mul_hi only on integers of 32 up to `widest` bits.
Function expand_bit_operations(const Function& function, std::uint32_t widest);

}  // namespace kiln::ir
