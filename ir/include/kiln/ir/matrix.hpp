#pragma once

#include <kiln/ir/type.hpp>

#include <cstdint>

namespace kiln {

// A matrix's part in `accumulator += a * b`.
enum class MatrixUse { a, b, accumulator };

// A product of an m by k matrix and a k by n one.
struct MatrixShape {
  std::uint32_t m = 0;
  std::uint32_t n = 0;
  std::uint32_t k = 0;
  ir::Scalar input = ir::Scalar::none;
  ir::Scalar accumulator = ir::Scalar::none;

  friend bool operator==(const MatrixShape&, const MatrixShape&) = default;
};

namespace ir {

// What a `matrix` node's immediate says.
struct MatrixType {
  MatrixUse use;
  std::uint32_t rows;
  std::uint32_t columns;

  [[nodiscard]] constexpr std::uint64_t packed() const {
    return (static_cast<std::uint64_t>(use) << 32) | (rows << 16) | columns;
  }

  static constexpr MatrixType unpack(std::uint64_t word) {
    return {static_cast<MatrixUse>(word >> 32), static_cast<std::uint16_t>(word >> 16),
            static_cast<std::uint16_t>(word)};
  }
};

// Whether products of `input` may be summed in `accumulator`.
constexpr bool can_accumulate(Type input, Type accumulator) {
  return input.is_float() == accumulator.is_float() && (input == accumulator || input.width() < accumulator.width());
}

}  // namespace ir
}  // namespace kiln
