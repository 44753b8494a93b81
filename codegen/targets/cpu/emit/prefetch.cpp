#include "codegen/targets/cpu/emit/prefetch.hpp"

#include <algorithm>
#include <set>

#include "codegen/targets/cpu/emit/group.hpp"
#include "codegen/targets/cpu/emit/memory.hpp"
#include "ir/analysis/linear.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Id;
using ir::Op;
using llvm::Value;

constexpr std::int64_t kWalkDistance = 1024;  // In bytes.
constexpr int kMaxIndexDepth = 7;

template <class Matches>
Id innermost_loop_that(const ir::Function& function, const ir::Structure& structure, Id id, const Matches& matches) {
  Id outer = enclosing_loop(function, structure, id);
  while (outer != Id::none && !matches(outer)) outer = enclosing_loop(function, structure, outer);
  return outer;
}

// Estimates how much an index grows from one cube, or one iteration of a cube-level loop, to the next. The result is an
// i64. It only steers a prefetch, so terms that are not linear are ignored.
class Growth {
 public:
  Growth(Group& group, Id access) : group_(&group), plan_(&group.plan()), b_(&group.builder()) {
    const ir::Function& function = plan_->function;
    const Id loop = innermost_loop_that(function, plan_->structure, access,
                                        [&](Id outer) { return plan_->schedule.is_cube_level(outer); });
    if (loop != Id::none && std::ranges::any_of(function.arguments(function[loop]),
                                                [&](Id argument) { return step_of(argument) != Id::none; }))
      loop_ = loop;
  }

  [[nodiscard]] Value* of(Id id, int depth = kMaxIndexDepth) const {
    const ir::Node& node = plan_->function[id];
    Value* none = b_->getInt64(0);
    if (node.op == Op::argument && plan_->structure.parent(id) == loop_ && step_of(id) != Id::none)
      return known(step_of(id));
    if (depth == 0 || !node.type.is_integer()) return none;
    switch (node.op) {
      case Op::cube_pos: return b_->getInt64(loop_ == Id::none && is_fastest(node.axis()) ? 1 : 0);
      case Op::argument: {
        const ir::Node& loop = plan_->function[plan_->structure.parent(id)];
        return of(loop.operands[plan_->structure.slot(id)], depth - 1);
      }
      case Op::cast: return of(node.operands[0], depth - 1);
      default: break;
    }
    Value* sum = none;
    for (const ir::LinearTerm& term : ir::LinearTerms(plan_->function, node)) {
      Value* growth = of(term.value, depth - 1);
      // A constant counts as signed, so that an index that counts down is followed down.
      growth = b_->CreateMul(growth, term.factor != Id::none
                                         ? known(term.factor)
                                         : b_->getInt64(llvm::SignExtend64(term.scale, node.type.width())));
      sum = term.is_negated ? b_->CreateSub(sum, growth) : b_->CreateAdd(sum, growth);
    }
    return sum;
  }

 private:
  // What each trip adds to a loop's argument, if that is an integer that it only adds to.
  [[nodiscard]] Id step_of(Id argument) const {
    const Id next = plan_->structure.only_source(argument);
    if (next == Id::none || plan_->function[next].op != Op::add || !plan_->function[next].type.is_integer() ||
        plan_->function[next].type.is_line())
      return Id::none;
    const ir::Ids& terms = plan_->function[next].operands;
    return terms[0] == argument ? terms[1] : terms[1] == argument ? terms[0] : Id::none;
  }

  [[nodiscard]] bool is_fastest(ir::Axis axis) const {
    return plan_->traversal == Traversal::bands ? axis == ir::Axis::y : axis == ir::Axis::x || axis == ir::Axis::linear;
  }

  // Returns a uniform value, or zero if it may not be available here. Only a value that has already been emitted at the
  // function's top level is sure to be.
  [[nodiscard]] Value* known(Id id) const {
    Value* value = group_->frame().cube_values[id];
    const bool is_at_hand = value != nullptr && plan_->structure.parent(id) == Id::none;
    return is_at_hand ? b_->CreateSExtOrTrunc(value, b_->getInt64Ty()) : b_->getInt64(0);
  }

  Group* group_;
  const Plan* plan_;
  LlvmBuilder* b_;
  Id loop_ = Id::none;
};

}  // namespace

ir::NodeTable<bool> find_prefetched(const ir::Function& function, const ir::Structure& structure,
                                    const ir::NodeTable<Shape>& shapes, const Schedule& schedule, Traversal traversal) {
  ir::NodeTable<bool> prefetched(function.nodes.size());
  const bool has_atomics = std::ranges::any_of(function.nodes, [](const ir::Node& node) { return is_atomic(node.op); });
  if (!schedule.has_barriers() && !has_atomics && traversal != Traversal::bands) return prefetched;
  std::set<std::pair<ir::ResourceId, Id>> places;
  ir::ResourceTable<bool> seen(function.resources.size());
  walk(function, [&](Id id, const ir::Node& node) {
    if ((node.op != Op::load && node.op != Op::store) || function[node.resource()].space != ir::Space::buffer) return;
    if (!shapes[node.operands[0]].is_affine() || shapes[node.operands[0]].stride != 1) return;
    // A later loop over the same buffer is likely to go over the same data.
    const Id loop =
        innermost_loop_that(function, structure, id, [&](Id outer) { return !schedule.is_cube_level(outer); });
    const bool is_new = places.emplace(node.resource(), node.operands[0]).second;
    prefetched[id] = is_new && (loop == Id::none || !seen[node.resource()]);
    seen[node.resource()] = true;
  });
  return prefetched;
}

void prefetch_next_turn(Group& group, Id access, std::uint32_t part, Value* pointer) {
  const Plan& plan = group.plan();
  const ir::Node& node = plan.function[access];
  const std::uint32_t bytes = plan.function[node.resource()].type.bytes();
  const std::uint32_t offset = part % plan.tiling.planes_per_row() * plan.tiling.width * bytes;
  if (plan.effort == Effort::compact || offset % kCacheLineBytes != 0) return;
  LlvmBuilder& b = group.builder();
  Value* growth = Growth(group, access).of(node.operands[0]);
  if (growth == b.getInt64(0)) return;
  group.frame().note("next turn prefetched");
  // For a buffer that stays cached, a prefetch would only take lines from another thread, or run past the end.
  growth = b.CreateSelect(group.frame().outgrows_caches(node.resource()), growth, b.getInt64(0));
  Value* next = b.CreatePtrAdd(pointer, b.CreateMul(growth, b.getInt64(bytes)));
  const Memory memory(group.frame(), group.lanes());
  for (std::uint32_t ahead = 0; ahead < plan.tiling.width * bytes; ahead += kCacheLineBytes)
    memory.prefetch(next, ahead);
}

void prefetch_walks(Group& group, ir::Id loop) {
  const Plan& plan = group.plan();
  const ir::Function& function = plan.function;
  const Memory memory(group.frame(), group.lanes());
  for (const ir::Id id : function[function[loop].regions[0]].nodes) {
    const ir::Node& node = function[id];
    if (node.op != ir::Op::load || function[node.resource()].space != ir::Space::buffer) continue;
    const ir::Id index = node.operands[0];
    if (function[index].op != ir::Op::argument || plan.structure.parent(index) != loop) continue;
    if (plan.shapes[index].level != ir::Level::plane) continue;
    group.frame().note("walks prefetched");
    Value* first = group.held(function[loop].operands[plan.structure.slot(index)], 0);
    memory.prefetch(memory.pointer(group.frame().array(node.resource(), nullptr), node.type, first), kWalkDistance);
  }
}

}  // namespace kiln::codegen::cpu
