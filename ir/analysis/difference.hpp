#pragma once

#include <kiln/ir/function.hpp>

#include <optional>

namespace kiln::ir {

// Compares two traces of what should be the same code, and gives the place in `second` where they first differ, if they
// do. Locations play no part, nor does where a constant was made.
std::optional<Location> first_difference(const Function& first, const Function& second);

// The same for two regions of one function. The arrays from `first_own` on were declared within one region or the
// other, so each region may have its own. Both must use the very same earlier arrays and outer values.
std::optional<Location> first_difference(const Function& function, RegionId first, RegionId second,
                                         ResourceId first_own);

}  // namespace kiln::ir
