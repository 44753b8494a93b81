#pragma once

#include <kiln/ir/function.hpp>

#include <cstdint>

namespace kiln::ir {

// About how many simple instructions a node takes on a typical target, its regions aside. For heuristics only.
std::uint32_t cost(const Function& function, const Node& node);

// At or above this, a node is worth a branch to avoid.
inline constexpr std::uint32_t kCostly = 10;

}  // namespace kiln::ir
