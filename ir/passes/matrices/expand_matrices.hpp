#pragma once

#include <kiln/ir/function.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace kiln::ir {

// A target's own product of matrices.
struct MatrixInstruction {
  MatrixShape shape;

  // For each `MatrixUse`, which element a unit holds in which slot. The words before the bar stand for the bits of its
  // lane, lowest first, and those after it for the bits of the slot: `r2` is bit 2 of the row, `c0` bit 0 of the
  // column, and `--` neither. All are empty if the target keeps that to itself.
  std::array<std::string_view, 3> fragments{};

  // Set if the product is made of a smaller instruction with wider inputs, which takes one slot of a and b at a time.
  std::optional<MatrixShape> step{};
  // How the emitters reach it.
  std::string_view name{};       // In PTX, or of the builtin in HIP.
  std::string_view intrinsic{};  // LLVM's.

  [[nodiscard]] MatrixShape hardware_shape() const { return step.value_or(shape); }
};

// Matrices that meet in products are cut into tiles of the first instruction that fits them all. A tile's product
// becomes a `plane_mma` on lines, with a and b packed into u32. For an instruction without fragments the tiles stay
// matrices: they are only loaded and stored whole, in shared arrays of their own type, aligned, and with one stride the
// constant 1. Every other matrix becomes a local array and plane operations. Throws an `Error` if a cube's later plane
// is partial.
Function expand_matrices(const Function& function, std::uint32_t plane_dim,
                         std::span<const MatrixInstruction> instructions = {});

}  // namespace kiln::ir
