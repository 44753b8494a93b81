#include "codegen/expansions/small_conversions.hpp"

#include <kiln/ir/small_float.hpp>

#include <cmath>

namespace kiln::ir {
namespace {

constexpr int kFractionBits = 23;
constexpr int kBias = 127;
constexpr std::uint32_t kInfinity = 0x7f800000;
constexpr std::uint32_t kSign = 0x80000000;

// An inexact result gets an odd last bit, which a second rounding cannot take for a tie.
Expr double_rounded_to_odd(Expr number) {
  const Expr nearest = cast(number, Scalar::f32);
  const Expr excess = abs(cast(nearest, Scalar::f64)) - abs(number);
  const Expr bits = bitcast(nearest, Scalar::u32);
  const Expr truncated = select(excess > 0, bits - 1, bits);
  return bitcast(truncated | cast(abs(excess) > 0, Scalar::u32), Scalar::f32);
}

// The same for an integer: the bits that f32 has no room for are folded into the last that it keeps.
Expr integer_rounded_to_odd(Expr number) {
  const Type type = number.type();
  const Expr magnitude = cast(abs(number), type.as_unsigned().scalar);
  const Expr dropped = type.width() - apply(Op::leading_zeros, magnitude >> (kFractionBits + 1));
  const Expr below = (like(magnitude, 1) << dropped) - 1;
  const Expr sticky = (magnitude & below) + below;
  const Expr single = cast((magnitude | sticky) & ~below, Scalar::f32);
  return type.is_signed() ? select(number < 0, -single, single) : single;
}

}  // namespace

Expr decode_small_float(Expr bits, Scalar format) {
  const SmallFormat small = small_format(format);
  const Expr word = cast(bits, Scalar::u32);
  if (small.bias() == kBias) return bitcast(word << (32 - small.width), Scalar::f32);
  const Expr code = word & (small.sign_bit() - 1);
  const Expr aligned = code << (kFractionBits - small.fraction_bits);
  const Expr normal = aligned + ((kBias - small.bias()) << kFractionBits);
  const Expr steps = cast(cast(code, Scalar::i32), Scalar::f32);
  const Expr subnormal = bitcast(steps * std::ldexp(1.0, 1 - small.bias() - small.fraction_bits), Scalar::u32);
  const Expr finite = select(code < (1 << small.fraction_bits), subnormal, normal);
  const Expr special = aligned | kInfinity;
  const Expr magnitude = select(code > small.largest, special, finite);
  return bitcast(magnitude | ((word << (32 - small.width)) & kSign), Scalar::f32);
}

Expr encode_small_float(Expr single, Scalar format) {
  const SmallFormat small = small_format(format);
  const int dropped = kFractionBits - small.fraction_bits;
  const Expr word = bitcast(single, Scalar::u32);
  const Expr magnitude = word & ~kSign;
  const Expr is_odd = (magnitude >> dropped) & 1;
  const std::int64_t rebias = std::int64_t{small.bias() - kBias} * (1 << kFractionBits);
  Expr code = (magnitude + is_odd + (rebias + (1 << (dropped - 1)) - 1)) >> dropped;
  if (small.bias() != kBias) {
    // Adding a number whose last place is the smallest subnormal leaves the code in the sum's low bits.
    const int exponent = 1 - small.bias() + dropped;
    const Expr sum = bitcast(abs(single) + std::ldexp(1.0, exponent), Scalar::u32);
    const Expr subnormal = sum - ((exponent + kBias) << kFractionBits);
    const Expr normal = min(code, small.overflow);
    code = select(magnitude < ((kBias + 1 - small.bias()) << kFractionBits), subnormal, normal);
  }
  code = select(magnitude > kInfinity, small.nan, code);
  return cast(code | ((word >> (32 - small.width)) & small.sign_bit()), Type{format}.as_unsigned().scalar);
}

Expr before_narrowing(Expr number, Scalar format) {
  const Type type = number.type();
  if (type.scalar == Scalar::f64) return double_rounded_to_odd(number);
  if (!type.is_integer() || type.width() < 32) return cast(number, Scalar::f32);
  if (format == Scalar::bf16) return integer_rounded_to_odd(number);
  // An integer that f32 cannot hold is past the range of the other formats. The limit changes no result, but without it
  // LLVM takes any integer with few significant bits to fit in an f16.
  return min(cast(number, Scalar::f32), 0x1p17);
}

}  // namespace kiln::ir
