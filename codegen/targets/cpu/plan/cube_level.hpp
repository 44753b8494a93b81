#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::codegen::cpu {

// Marks the *cube-level* nodes, which run once for the whole cube, outside its loops over planes. They are each
// `sync_cube`, each jump that decides whether one is reached, and the `if`s and loops that contain those.
// `check_convergence` has already proved that all units take the same path through them.
ir::NodeTable<bool> find_cube_level(const ir::Function& function);

// After the last barrier, some units may take a `return` or a `continue` while others do not. If that happens inside a
// cube-level `if`, the code after the `if` would be a separate loop over planes, which would need to know which units
// are left. This pass avoids that by copying the code after the `if` into both arms:
//
//   if (u) { sync_cube(); if (c) return; }      ->      if (u) { sync_cube(); if (c) return; rest; }
//   rest;                                               else { rest; }
ir::Function sink_tails(const ir::Function& function);

}  // namespace kiln::codegen::cpu
