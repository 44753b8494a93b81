#pragma once

#include <kiln/runtime/element_types.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <string>

namespace kiln::runtime {

// Where two results disagree.
struct Difference {
  u64 first = 0;  // An element's index.
  u64 count = 0;
  std::string expected;  // The first's values.
  std::string actual;
};

// Compares two results that began as `initial`, which tells which elements were computed. Floats may differ by
// `tolerance` times the greater of their own size and the mean size of those elements. By default, it is the square
// root of their type's epsilon. NaNs are equal.
std::optional<Difference> find_difference(ir::Scalar scalar, std::span<const std::byte> initial,
                                          std::span<const std::byte> expected, std::span<const std::byte> actual,
                                          std::optional<double> tolerance);

// One scalar, with enough digits to tell it from its neighbours.
std::string scalar_text(ir::Scalar scalar, ir::Bits bits);

}  // namespace kiln::runtime
