#pragma once

#include <unordered_map>

#include "codegen/targets/cpu/plan/shapes.hpp"

namespace kiln::codegen::cpu {

// Finds stores such as those to `2 * i` and `2 * i + 1`. Each leaves gaps that the others fill, so together they are
// one consecutive store, made where the last of them stands.
class Bundles {
 public:
  Bundles(const ir::Function& function, const ir::NodeTable<Shape>& shapes, const ir::ResourceTable<bool>& exclusive);

  // Nothing for a store that is in none. The list is empty for all but a bundle's last, and is in the order of memory.
  [[nodiscard]] const ir::Ids* find(ir::Id store) const {
    const auto found = members_.find(store);
    return found == members_.end() ? nullptr : &found->second;
  }

 private:
  std::unordered_map<ir::Id, ir::Ids> members_;
};

}  // namespace kiln::codegen::cpu
