#pragma once

#include <vector>

#include "codegen/targets/cpu/plan/plan.hpp"

namespace kiln::codegen::cpu {

// A phase that writes no memory and needs more registers than there are, such as the product of two tiles, may be made
// of independent sums that share only their loads. This deals those out to several phases that fit. Any other phase is
// returned as it is.
std::vector<Phase> split_to_fit(const Plan& plan, const Phase& phase);

}  // namespace kiln::codegen::cpu
