#pragma once

#include <cstdint>
#include <vector>

#include "codegen/targets/cpu/plan/shapes.hpp"
#include "ir/analysis/structure.hpp"

namespace kiln::codegen::cpu {

// Where a value that is defined outside any plane-level `if` or loop is to be found.
enum class Home : std::uint8_t {
  phase,       // Only its own phase uses it.
  cube,        // Computed once for the cube, outside the loops over planes.
  recomputed,  // Cheap enough for each phase that needs it to work out again.
  saved,       // Left in memory for other phases.
};

// A bound value, and what a jump or a loop's entry gives it.
struct Transfer {
  ir::Id receiver;
  ir::Id value;
};

// The stretch of a cube-level region up to its next cube-level node, which becomes one loop over planes.
struct Phase {
  ir::Ids hoisted;  // Run once, ahead of the loop.
  ir::Ids nodes;
  ir::Id closer = ir::Id::none;  // A barrier, a cube-level `if` or loop, or the region's jump.

  // What the closer hands on. Each plane does its own part at the end of the loop's body, and the cube does the rest.
  std::vector<Transfer> plane_transfers;
  std::vector<Transfer> cube_transfers;

  bool has_escape = false;  // Some units may leave early, by a jump of the closer's kind.
};

// Splits a function from `sink_tails` at its barriers.
class Schedule {
 public:
  Schedule(const ir::Function& function, const ir::Structure& structure, const ir::NodeTable<Shape>& shapes);

  [[nodiscard]] const std::vector<Phase>& phases(ir::RegionId region) const { return phases_[region]; }
  [[nodiscard]] bool is_cube_level(ir::Id id) const { return cube_level_[id]; }
  [[nodiscard]] Home home(ir::Id value) const { return places_[value].home; }

  // The value whose memory a saved one is in. A loop's result that is always one of its arguments needs no copy.
  [[nodiscard]] ir::Id keeper(ir::Id value) const {
    return places_[value].keeper == ir::Id::none ? value : places_[value].keeper;
  }

  [[nodiscard]] bool has_barriers() const { return has_barriers_; }

 private:
  struct Place {
    Home home = Home::phase;
    std::uint32_t phase = 0;
    std::uint32_t cost = 0;  // Of recomputing it.
    ir::Id keeper = ir::Id::none;
  };

  // What the phase so far may have done to keep a load from moving ahead of it.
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
