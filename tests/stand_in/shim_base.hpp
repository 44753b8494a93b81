#pragma once

// What the shim of every language has: the way to the stand-in, C's math, and small floats.
#include "abi.hpp"

#pragma GCC visibility push(default)
extern "C" {
stand_in::Runtime stand_in_runtime;
alignas(16) unsigned char stand_in_dynamic_shared[stand_in::kSharedBytes];
void stand_in_trap() { stand_in_runtime.trap(); }

#define UNARY(name)     \
  float name##f(float); \
  double name(double);
#define BINARY(name)           \
  float name##f(float, float); \
  double name(double, double);
// clang-format off
UNARY(fabs) UNARY(sqrt) UNARY(floor) UNARY(ceil) UNARY(rint) UNARY(trunc) UNARY(exp) UNARY(expm1) UNARY(log)
UNARY(log1p) UNARY(sin) UNARY(cos) UNARY(tan) UNARY(tanh) UNARY(erf) BINARY(pow) BINARY(atan2) BINARY(fmin) BINARY(fmax)
UNARY(erfc) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(sinh) UNARY(cosh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
UNARY(exp2) UNARY(log2) UNARY(log10) UNARY(cbrt) BINARY(hypot) BINARY(fmod) BINARY(copysign)
float fmaf(float, float, float);
// clang-format on
double fma(double, double, double);
}
#pragma GCC visibility pop

namespace stand_in {

using Wide = unsigned long long;

template <class T>
T shuffle(Wide mask, T value, unsigned lane) {
  Wide bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = stand_in_runtime.exchange(PlaneCall::shuffle, mask, bits, lane);
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

// Units never run at once.
template <class T>
T replace(T* place, T value) {
  const T old = *place;
  *place = value;
  return old;
}

template <class T>
T argument(const char* bytes) {
  T value;
  __builtin_memcpy(&value, bytes, sizeof value);
  return value;
}

// As an empty member of an aligned struct, it sees each copy of that.
template <unsigned kAlignment>
struct Aligned {
  Aligned() = default;
  Aligned(const Aligned& other) { *this = other; }
  void operator=(const Aligned& other) {
    if ((reinterpret_cast<Wide>(this) | reinterpret_cast<Wide>(&other)) % kAlignment != 0) stand_in_trap();
  }
};

using Half = unsigned short;

template <int kFraction, int kBias>
struct Format {
  static constexpr Half kInfinity = 0x7fff >> kFraction << kFraction;

  static double decode(Half bits) {
    const int exponent = (bits & kInfinity) >> kFraction;
    const int fraction = bits & ((1 << kFraction) - 1);
    double size =
        __builtin_ldexp(exponent == 0 ? 2 * fraction : fraction + (1 << kFraction), exponent - kBias - kFraction);
    if ((bits & kInfinity) == kInfinity) size = fraction == 0 ? __builtin_inf() : __builtin_nan("");
    return bits >> 15 != 0 ? -size : size;
  }

  // `rest` is what the number itself has lost, and breaks a tie.
  static Half encode(double number, double rest = 0) {
    const Half sign = __builtin_signbit(number) ? 0x8000 : 0;
    const double size = __builtin_fabs(number);
    if (number != number) return 0x7fff;
    if (size >= __builtin_ldexp(2, kBias)) return sign | kInfinity;
    const int exponent = size < __builtin_ldexp(2, -kBias) ? 1 - kBias : __builtin_ilogb(size);
    const double steps = __builtin_ldexp(size, kFraction - exponent);
    const bool is_pushed = steps - floor(steps) == 0.5 && __builtin_fabs(rest) > 0;
    const double rounded = !is_pushed ? rint(steps) : (rest > 0) == (number > 0) ? ceil(steps) : floor(steps);
    return sign | (((exponent + kBias - 1) << kFraction) + static_cast<int>(rounded));
  }

  static Half fused(Half a, Half b, Half c) {
    const double product = decode(a) * decode(b);
    const double sum = product + decode(c);
    const double from_c = sum - product;
    return encode(sum, (product - (sum - from_c)) + (decode(c) - from_c));
  }
};

using F16 = Format<10, 15>;
using Bf16 = Format<7, 127>;

template <class T, T... kIndex>
struct Indices {};

template <class... Parameters, unsigned... kIndex>
void call(void (*function)(Parameters...), const Kernel& kernel, const char* arguments, Indices<unsigned, kIndex...>) {
  function(argument<Parameters>(arguments + kernel.offsets[kIndex])...);
}

template <auto kFunction, class... Parameters>
constexpr Kernel describe(void (*)(Parameters...)) {
  Kernel kernel{};
  const unsigned sizes[]{sizeof(Parameters)..., 0};
  const unsigned alignments[]{alignof(Parameters)..., 0};
  for (unsigned end = 0; kernel.count < sizeof...(Parameters); ++kernel.count) {
    const unsigned at = kernel.count;
    kernel.offsets[at] = (end + alignments[at] - 1) / alignments[at] * alignments[at];
    kernel.sizes[at] = sizes[at];
    end = kernel.offsets[at] + sizes[at];
  }
  kernel.run = [](const Kernel& self, const char* arguments) {
    call(kFunction, self, arguments, __make_integer_seq<Indices, unsigned, sizeof...(Parameters)>{});
  };
  return kernel;
}

}  // namespace stand_in

#define STAND_IN_EXPORT(name)                                                                       \
  extern "C" __attribute__((visibility("default"))) const stand_in::Kernel stand_in_kernel_##name = \
      stand_in::describe<name>(name);
