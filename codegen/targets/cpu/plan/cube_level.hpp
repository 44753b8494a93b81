#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::codegen::cpu {

// Marks what runs once for the whole cube, between its loops over planes: each `sync_cube`, each jump that decides
// whether one is reached, and the `if`s and loops around those. `check_convergence` has made sure that all units agree
// on them.
ir::NodeTable<bool> find_cube_level(const ir::Function& function);

// After the last barrier, units may part ways by a `return` or a `continue`. Where that happens in a cube-level `if`,
// this copies what follows the `if` into its arms, so that no later loop over planes need know which units are left.
ir::Function sink_tails(const ir::Function& function);

}  // namespace kiln::codegen::cpu
