#pragma once

#include <vector>

#include "codegen/targets/cpu/plan/plan.hpp"

namespace kiln::codegen::cpu {

// Loop fission, to avoid register spills. A phase such as the product of two tiles consists of many independent sums
// that share only their loads, and may need more vector registers than the processor has. This halves the set of sums
// repeatedly until each part fits, and returns a phase for each part, with the loads that it needs. A phase that
// already fits, writes memory or contains control flow is not split.
std::vector<Phase> split_to_fit(const Plan& plan, const Phase& phase);

}  // namespace kiln::codegen::cpu
