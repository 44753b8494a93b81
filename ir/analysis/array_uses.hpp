#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::codegen {

// What a function does with the elements of one array.
struct Traffic {
  std::uint32_t accesses = 0;  // One in a loop counts as two.
  bool is_written = false;
  bool has_atomics = false;
  ir::Location location;  // Of the first access.

  // Whether one unit may see what another wrote through this array.
  [[nodiscard]] bool may_conflict() const { return is_written && accesses > 1; }
};

ir::ResourceTable<Traffic> count_traffic(const ir::Function& function);

}  // namespace kiln::codegen
