#include "codegen/workarounds/control_flow.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/workarounds/loops.hpp"
#include "codegen/workarounds/nesting.hpp"
#include "ir/analysis/structure.hpp"
#include "ir/analysis/trip_bounds.hpp"
#include "ir/passes/expand_for_loops.hpp"

namespace kiln::codegen {
namespace {

using ir::Id;
using ir::Op;

// The levels that an emitter may add around a node: the function, a guard, and the loop of a compare-and-swap.
constexpr std::uint32_t kEmitterLevels = 4;

// The margin is for loops that come later: one of a single trip in each of WGSL's, and the driver's own.
bool may_run_out_of_trips(const ir::Function& function, const Limits& limits) {
  return limits.loop_trips != Limits::kNone && 3 * ir::TripBounds(function).total > limits.loop_trips;
}

struct Depth {
  std::uint32_t all = 0;
  std::uint32_t loops = 0;
};

// Calls `visit(node, depth)` for each node, with the depth of the code inside it.
template <class Visit>
void walk_with_depth(const ir::Function& function, ir::RegionId region, Depth outside, const Visit& visit) {
  for (const Id id : function[region].nodes) {
    const ir::Node& node = function[id];
    const Depth inside{outside.all + (has_regions(node.op) ? 1 : 0), outside.loops + (node.op == Op::loop ? 1 : 0)};
    visit(node, inside);
    for (const ir::RegionId inner : node.regions) walk_with_depth(function, inner, inside, visit);
  }
}

bool nests_too_deeply(const ir::Function& function, const Limits& limits) {
  if (limits.mask_stack_depth == Limits::kNone && limits.nesting == Limits::kNone) return false;
  // Most of the stack is left to the driver, which nests up to 32 copies of a loop's body when it unrolls one.
  if (ir::nesting_without_jumps(function) > limits.mask_stack_depth / 4) return true;
  std::uint32_t deepest = 0;
  walk_with_depth(function, ir::RegionId::body, {},
                  [&](const ir::Node&, Depth depth) { deepest = std::max(deepest, depth.all); });
  // The passes that follow may add as many levels as the emitter does.
  return deepest + (2 * kEmitterLevels) > limits.nesting;
}

bool continues_early(const ir::Function& function) {
  const ir::Structure structure(function);
  bool found = false;
  walk(function, [&](Id id, const ir::Node& node) {
    found |= node.op == Op::continue_ && structure.parent(id) != structure.target(id);
  });
  return found;
}

void check_depths(const ir::Function& function, std::string_view target, std::uint32_t mask_stack_depth,
                  std::uint32_t language_nesting) {
  if (mask_stack_depth == Limits::kNone && language_nesting == Limits::kNone) return;
  walk_with_depth(function, ir::RegionId::body, {}, [&](const ir::Node& node, Depth depth) {
    const bool overflows_masks = depth.loops > mask_stack_depth;
    if (!overflows_masks && depth.all + kEmitterLevels <= language_nesting) return;
    fail(function, node.location,
         fmt::format("this is nested in too many loops: {} can nest only {}", target,
                     overflows_masks ? mask_stack_depth : language_nesting - kEmitterLevels));
  });
}

}  // namespace

bool spare_lanes_may_spend_trips(const ir::Function& function, std::uint32_t lanes, const Limits& limits) {
  return function.cube_dim.x % lanes != 0 && limits.loop_trips != Limits::kNone &&
         may_run_out_of_trips(expand_for_loops(function, ir::Counting::flagged), limits);
}

std::string limit_control_flow(ir::Pipeline& pipeline, const Target& target) {
  const Limits& limits = target.limits;
  const ir::Function& function = pipeline.function();
  check_depths(function, target.name, limits.mask_stack_depth,
               Limits::kNone);  // No pass can help loops that overflow the masks.
  const bool may_be_cut = may_run_out_of_trips(function, limits);
  // A `continue` would skip the other copies of a lengthened trip, and the driver would run them all the same.
  const bool flattens = nests_too_deeply(function, limits) || (may_be_cut && continues_early(function));
  if (flattens || may_be_cut) pipeline.run("move_returns_out_of_loops", ir::move_returns_out_of_loops);
  if (flattens) pipeline.run("flatten_branches", ir::flatten_branches);
  if (flattens || may_be_cut) tidy(pipeline);
  if (may_be_cut) pipeline.run("lengthen_trips", ir::lengthen_trips);
  if (target.workarounds.overwrites_loop_results) pipeline.run("merge_loop_results", ir::merge_loop_results);
  if (limits.mask_stack_depth != Limits::kNone)
    pipeline.run("drop_nesting_unroll_hints", ir::drop_nesting_unroll_hints);
  if (!may_be_cut) return {};

  const std::string problem = fmt::format(
      "this loop, or one inside it, was cut short, so the launch's results are wrong: {} ends a kernel's loops after "
      "{} trips in all. Spread the work over more units or launches, or use Mesa 25 or later",
      target.name, limits.loop_trips);
  std::string errors;
  for (const ir::Location loop : outermost_loops(function))
    errors.append(error_at(function, loop, problem).what()).push_back('\0');
  if (!errors.empty()) pipeline.run("report_cut_loops", ir::report_cut_loops);
  return errors;
}

void check_nesting(const ir::Function& function, const Target& target) {
  check_depths(function, target.name, target.limits.mask_stack_depth, target.limits.nesting);
}

}  // namespace kiln::codegen
