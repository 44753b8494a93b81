#pragma once

#include <unordered_map>

#include "codegen/targets/cpu/plan/shapes.hpp"

namespace kiln::codegen::cpu {

// Finds *bundles*: groups of strided stores that together write consecutive elements. For example, `out[2 * i] = a` and
// `out[2 * i + 1] = b` each leave gaps that the other fills. The emitter interleaves their values and makes one vector
// store, at the position of the last store in the program. A bundle has 2 to 4 unguarded stores from one region.
class Bundles {
 public:
  Bundles(const ir::Function& function, const ir::NodeTable<Shape>& shapes, const ir::ResourceTable<bool>& exclusive);

  // Returns null for a store that is in no bundle. For a bundle's last store, it returns all the members in order of
  // address. For its other stores, it returns an empty list, since they emit nothing.
  [[nodiscard]] const ir::Ids* find(ir::Id store) const {
    const auto found = members_.find(store);
    return found == members_.end() ? nullptr : &found->second;
  }

 private:
  std::unordered_map<ir::Id, ir::Ids> members_;
};

}  // namespace kiln::codegen::cpu
