#pragma once

#include <kiln/ir/analysis/structure.hpp>

#include <cstdint>

#include "cpu/schedule.hpp"
#include "cpu/shapes.hpp"
#include "cpu/target.hpp"
#include "cpu/tiling.hpp"

namespace kiln::codegen::cpu {

// All that is decided about a function before any LLVM IR is written.
struct Plan {
  Plan(const ir::Function& lowered, const Tiling& chosen, const CpuTarget& machine)
      : function(lowered),
        target(machine),
        tiling(chosen),
        structure(function),
        uses(count_uses(function)),
        shapes(find_shapes(function, structure, tiling)),
        schedule(function, structure, shapes) {}
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() = default;

  const ir::Function& function;
  const CpuTarget& target;
  Tiling tiling;
  ir::Structure structure;
  ir::NodeTable<std::uint32_t> uses;
  ir::NodeTable<Shape> shapes;
  Schedule schedule;
};

}  // namespace kiln::codegen::cpu
