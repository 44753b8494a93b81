#include "codegen/targets/cpu/passes/passes.hpp"

#include "codegen/emit/resource_facts.hpp"
#include "codegen/targets/cpu/passes/full_trips.hpp"
#include "codegen/targets/cpu/passes/grid_stride.hpp"
#include "codegen/targets/cpu/passes/loop_exits.hpp"
#include "codegen/targets/cpu/passes/neighbour_loads.hpp"
#include "codegen/targets/cpu/passes/quotients.hpp"
#include "codegen/targets/cpu/passes/row_walks.hpp"
#include "codegen/targets/cpu/passes/serial_loops.hpp"
#include "codegen/targets/cpu/passes/shared_columns.hpp"
#include "codegen/targets/cpu/plan/cube_level.hpp"
#include "ir/passes/eliminate_dead_code.hpp"
#include "ir/passes/hoist_invariants.hpp"
#include "ir/passes/promote_accesses.hpp"
#include "ir/passes/simplify.hpp"
#include "ir/passes/unroll_loops.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Function;

Tiling tiling_of(const Function& function, const PassContext& context) {
  return choose_tiling(function.cube_dim, context.target.plane_dim, context.uses_planes);
}

// These passes only add nodes. What they add is tidied at once, since the next pass works from its shapes.
Function tidied_if_grown(Function result, const Function& before) {
  return result.nodes.size() == before.nodes.size() ? std::move(result) : eliminate_dead_code(simplify(result));
}

template <Function (*kPass)(const Function&, const Tiling&)>
Function tiled(const Function& function, const PassContext& context) {
  return tidied_if_grown(kPass(function, tiling_of(function, context)), function);
}

Function with_neighbours_hoisted(const Function& function, const PassContext& context) {
  const auto exclusive = exclusive_arrays(function, context.options.specialisation);
  return tidied_if_grown(hoist_neighbour_loads(function, tiling_of(function, context), exclusive), function);
}

template <Function (*kPass)(const Function&, const ir::ResourceTable<bool>&)>
Function with_aliasing(const Function& function, const PassContext& context) {
  if (!contains(function, ir::Op::for_) && !contains(function, ir::Op::loop)) return function;
  return kPass(function, exclusive_arrays(function, context.options.specialisation));
}

Function with_longer_loops_unrolled(const Function& function, const PassContext& /*context*/) {
  return contains(function, ir::Op::for_) ? tidied_if_grown(unroll_longer_loops(function), function) : function;
}

Function with_serial_loops(const Function& function, const PassContext& context) {
  return serialise_loops(function, tiling_of(function, context), context.options.transcript);
}

Function with_exits_deferred(const Function& function, const PassContext& context) {
  return defer_loop_exits(function, tiling_of(function, context));
}

Function with_tails_sunk(const Function& function, const PassContext& /*context*/) { return sink_tails(function); }

}  // namespace

constexpr std::array<Pass, 1> kGridPasses{
    {{"block_grid_stride_loop", with_aliasing<block_grid_stride_loop>, "expand_lane_accesses"}}};
constexpr std::array<Pass, 8> kFirstPasses{{
    {"hoist_loads", with_aliasing<ir::hoist_loads>, "expand_lane_accesses"},
    {"hoist_neighbour_loads", with_neighbours_hoisted, "expand_lane_accesses"},
    {"promote_accesses", with_aliasing<ir::promote_accesses>, "hoist_loads"},
    {"split_full_trips", tiled<split_full_trips>, "hoist_loads"},
    {.name = "speculate_quotients",
     .run = tiled<speculate_quotients>,
     .follows = "expand_lane_accesses",
     .skips_edge = true},
    {"transpose_shared_arrays", tiled<transpose_shared_arrays>, "expand_lane_accesses"},
    {.name = "unroll_longer_loops", .run = with_longer_loops_unrolled, .skips_edge = true},
    {"multiply_by_reciprocals", tiled<multiply_by_reciprocals>, "expand_lane_accesses"},
}};
constexpr std::array<Pass, 2> kLoopPasses{{
    {"unroll_row_walks", tiled<unroll_row_walks>, "hoist_loads"},
    {"serialise_loops", with_serial_loops, "expand_small_floats"},
}};
constexpr std::array<Pass, 2> kLastPasses{{
    {"defer_loop_exits", with_exits_deferred, "expand_for_loops"},
    {"sink_tails", with_tails_sunk, "expand_for_loops"},
}};

}  // namespace kiln::codegen::cpu
