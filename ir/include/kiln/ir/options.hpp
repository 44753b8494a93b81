#pragma once

#include <cstdint>

namespace kiln {

// What the compiler may do to floating-point arithmetic.
enum class Math {
  standard,  // May fuse a * b + c. Keeps NaN and infinity, and never reassociates.
  strict,    // Rounds after every operation.
  fast,      // May also approximate and reassociate.
};

enum class Bounds {
  checked,    // Out of bounds, a read gives zero and a write does nothing.
  unchecked,  // Out of bounds, anything may happen.
};

// The units in a cube, along each axis.
struct CubeDim {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;

  // Saturates, so that an absurd cube cannot pass for a small one.
  [[nodiscard]] constexpr std::uint64_t units() const {
    std::uint64_t product = 0;
    return __builtin_mul_overflow(std::uint64_t{x} * y, z, &product) ? UINT64_MAX : product;
  }

  friend constexpr bool operator==(const CubeDim&, const CubeDim&) = default;
};

}  // namespace kiln
