#pragma once

#include <unordered_map>

#include "ir/analysis/counted_loop.hpp"

namespace kiln::codegen::c_family {

// How SSA becomes statements that a person might have written.
struct StatementPlan {
  explicit StatementPlan(const ir::Function& function);

  ir::Structure structure;
  ir::NodeTable<std::uint32_t> uses;  // Less those that a `for` takes over.

  // A value may be written into its only user if no statement lies between them, so no load passes a write.
  ir::NodeTable<bool> may_inline;

  // For a loop's result, the argument whose variable it can go on in.
  ir::NodeTable<ir::Id> continues_as;

  std::unordered_map<ir::Id, ir::CountedLoop> for_loops;
};

}  // namespace kiln::codegen::c_family
