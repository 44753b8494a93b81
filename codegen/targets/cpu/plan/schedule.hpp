#pragma once

#include <cstdint>
#include <vector>

#include "codegen/targets/cpu/plan/shapes.hpp"
#include "ir/analysis/structure.hpp"

namespace kiln::codegen::cpu {

// How a value reaches its uses. This applies to values that are defined outside any plane-level `if` or loop.
enum class Home : std::uint8_t {
  phase,       // Only its own phase uses it.
  cube,        // Computed once for the cube, outside the loops over planes.
  recomputed,  // Cheap enough that each phase that needs it computes it again.
  saved,       // Stored in scratch memory, as [plane][lane], for later phases.
};

// One assignment to a loop's argument or to a region's result (`receiver`), made by a jump or by a loop's entry.
struct Transfer {
  ir::Id receiver;
  ir::Id value;
};

// The nodes between one cube-level node and the next. They become one loop over the cube's planes.
struct Phase {
  ir::Ids hoisted;  // Nodes that run once for the cube, before the loop.
  ir::Ids nodes;
  ir::Id closer = ir::Id::none;  // The node that ends the phase: a barrier, a cube-level `if` or loop, or a jump.

  // The values that the closer passes on. Each plane makes the `plane_transfers` at the end of the loop's body. The
  // `cube_transfers` are uniform, and are made once, after the loop.
  std::vector<Transfer> plane_transfers;
  std::vector<Transfer> cube_transfers;

  bool has_escape = false;  // Some units may leave the phase early, by the same kind of jump as the closer.
};

// Splits a function at its barriers, so that one thread can run a whole cube. The code between two barriers is a
// *phase*, and all planes finish one phase before any starts the next:
//
//   x = in[i];                        for each plane { x = in[i];  s[u] = x;  saved[plane] = x; }
//   s[u] = x;                   ->
//   sync_cube();                      for each plane { x = saved[plane];  out[i] = x + s[0]; }
//   out[i] = x + s[0];
//
// The schedule also gives each value a `Home`, which says how it gets from one phase to another. Here `x` is saved,
// while a cheap index such as `i` is recomputed. The function must have been through `sink_tails`.
class Schedule {
 public:
  Schedule(const ir::Function& function, const ir::Structure& structure, const ir::NodeTable<Shape>& shapes);

  [[nodiscard]] const std::vector<Phase>& phases(ir::RegionId region) const { return phases_[region]; }
  [[nodiscard]] bool is_cube_level(ir::Id id) const { return cube_level_[id]; }
  [[nodiscard]] Home home(ir::Id value) const { return places_[value].home; }

  // Returns the value whose slot holds a saved value. That is usually the value itself, but a loop's result that always
  // equals one of the loop's arguments shares that argument's slot, which saves a copy.
  [[nodiscard]] ir::Id keeper(ir::Id value) const {
    return places_[value].keeper == ir::Id::none ? value : places_[value].keeper;
  }

  [[nodiscard]] bool has_barriers() const { return has_barriers_; }

 private:
  struct Place {
    Home home = Home::phase;
    std::uint32_t phase = 0;
    std::uint32_t cost = 0;  // The cost of recomputing the value.
    ir::Id keeper = ir::Id::none;
  };

  // The kinds of memory that the phase may have changed so far. A load from those cannot be hoisted out of the phase.
  struct Hazards {
    bool buffers = false;
    bool shared = false;
  };

  void split(ir::RegionId region);
  void add(ir::Id id, Phase& phase, Hazards& hazards);
  void close(ir::Id closer, Phase& phase);
  void bind(std::span<const ir::Id> values);
  void use(ir::Id value);
  [[nodiscard]] Place place_for(const ir::Node& node, ir::Level level, Hazards hazards) const;
  [[nodiscard]] ir::Id find_keeper(ir::Id value) const;
  [[nodiscard]] bool is_needless_barrier(std::span<const ir::Id> nodes) const;

  const ir::Function* function_;
  const ir::Structure* structure_;
  const ir::NodeTable<Shape>* shapes_;
  ir::NodeTable<bool> cube_level_;
  ir::NodeTable<Place> places_;
  ir::Table<ir::RegionId, std::vector<Phase>> phases_;
  std::uint32_t current_ = 0;
  bool has_barriers_ = false;
};

}  // namespace kiln::codegen::cpu
