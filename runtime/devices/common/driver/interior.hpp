#pragma once

#include <kiln/codegen/interior_search.hpp>
#include <kiln/runtime/cube_count.hpp>

#include <algorithm>
#include <mutex>

namespace kiln::runtime::driver {

// Gives each launch of a kernel its box of interior cubes. A search takes microseconds, which is as long as a launch,
// so the boxes of the last few sizes are kept.
class InteriorBoxes {
 public:
  void set_search(codegen::InteriorSearch search) { search_ = std::move(search); }

  // The other arguments must be in place. Returns whether the box is the whole grid.
  bool add_to(std::byte* arguments, CubeCount grid) const {
    if (search_.steps.empty()) return false;
    const std::scoped_lock lock(mutex_);
    inputs_ = {grid.x, grid.y, grid.z};
    search_.read_inputs(arguments, inputs_);
    auto* known = std::ranges::find(known_, inputs_, &Known::inputs);
    if (known == known_.end()) {
      known = &known_[searches_++ % known_.size()];
      *known = {inputs_, search_.find(arguments, {grid.x, grid.y, grid.z})};
    }
    search_.write(known->box, arguments);
    return known->box.count == codegen::InteriorSearch::Grid{grid.x, grid.y, grid.z};
  }

 private:
  struct Known {
    std::vector<ir::Bits> inputs;
    codegen::InteriorSearch::Box box;
  };

  codegen::InteriorSearch search_;
  mutable std::mutex mutex_;
  mutable std::vector<ir::Bits> inputs_;  // Kept for its memory.
  mutable std::array<Known, 16> known_;
  mutable std::size_t searches_ = 0;
};

}  // namespace kiln::runtime::driver
