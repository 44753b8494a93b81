#pragma once

#include <deque>
#include <unordered_map>

#include "codegen/targets/cpu/plan/shapes.hpp"
#include "codegen/targets/cpu/processor.hpp"

namespace kiln::codegen::cpu {

// Loads, or stores, with which each unit reaches neighbouring elements of one array, such as the members of a struct.
// Alone, each of them would be strided or a gather. Together they move one *piece* of memory for each unit, and
// shuffles turn the pieces into a vector for each member. A bundle's loads are made at the first of them, and its
// stores at the last.
struct Bundle {
  struct Member {
    ir::Id access;
    std::uint32_t place;  // The element's position in the piece.
  };

  std::vector<Member> members;  // In program order.
  std::uint32_t size = 0;       // The elements in a piece. A bundle of loads may leave some unused.
  bool is_dense = false;        // The pieces of neighbouring units are expected to be neighbours in memory.
  bool is_walked = false;       // Each unit's piece moves along a buffer with a loop's counter.
  bool needs_check = false;     // A member has a bounds check, or the piece reaches past the last member.
};

// Finds the bundles. A bundle's members lie in one region, and have no guards but their bounds checks. An access moves
// only past those that cannot touch the same element in the same unit. It may move past another unit's access to that
// element, but with no barrier between them the two would be a data race.
class Bundles {
 public:
  Bundles(const ir::Function& function, const ir::NodeTable<Shape>& shapes, const ir::ResourceTable<bool>& exclusive,
          const Tiling& tiling, const InstructionSet& isa);

  // Returns null for an access that is in no bundle.
  [[nodiscard]] const Bundle* find(ir::Id access) const {
    const auto found = by_member_.find(access);
    return found == by_member_.end() ? nullptr : found->second;
  }

 private:
  std::deque<Bundle> bundles_;
  std::unordered_map<ir::Id, const Bundle*> by_member_;
};

}  // namespace kiln::codegen::cpu
