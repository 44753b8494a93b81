#pragma once

#include <kiln/ir/function.hpp>

#include <string>
#include <string_view>

#include "codegen/gpu/matrix_units.hpp"

// The prelude's functions that wrap one vendor's instruction. A small float is an `unsigned short` with its bits.
namespace kiln::codegen::c_family {

// How many elements a unit has of each operand of a `plane_mma`. Those of a and b are packed into 32 bits.
struct FragmentSizes {
  std::uint32_t inputs_a;
  std::uint32_t inputs_b;
  std::uint32_t sums;
};

// Each gives the definition of a function called `name`. For `cast`, `to` is f32 or the small float.
std::string small_float_in_ptx(std::string_view name, ir::Op op, ir::Type from, ir::Type to);
std::string small_float_in_hip(std::string_view name, ir::Op op, ir::Type from, ir::Type to);
std::string matrix_product_in_ptx(std::string_view name, const MatrixUnit& unit, FragmentSizes sizes);
std::string matrix_product_in_hip(std::string_view name, const MatrixUnit& unit, FragmentSizes sizes);

}  // namespace kiln::codegen::c_family
