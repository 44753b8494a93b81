#include "ir/passes/branch_on_interior.hpp"

#include <algorithm>

#include "ir/analysis/cost.hpp"
#include "ir/analysis/interior.hpp"
#include "ir/expr.hpp"
#include "ir/limits.hpp"
#include "ir/passes/eliminate_dead_code.hpp"
#include "ir/passes/simplify.hpp"

namespace kiln::ir {
namespace {

// `cost` counts a saturating operation as one instruction, and `saved_work` is generous.
constexpr double kLeastGainOverTest = 4;

// Comparing a cube's position with the box, and the branch, cost more than one check.
constexpr double kLeastWorkForBox = 8;

Function swept(const Function& test) { return eliminate_dead_values(simplify(test)); }

Id answer_of(const Function& test) {
  const Ids& nodes = test[RegionId::body].nodes;
  return test[nodes[nodes.size() - 2]].operands[1];
}

class Brancher final : public InteriorWriter {
 public:
  using InteriorWriter::InteriorWriter;

  // `write_condition` is given the builder, and returns whether the cube is in the interior.
  template <class Condition>
  Function run_with(const Condition& write_condition) {
    const Id branch = out().add_if(write_condition(out()));
    visit_into(RegionId::body, target()[branch].regions[0]);
    leave_interior();
    visit_into(RegionId::body, target()[branch].regions[1]);
    out().emit(Op::return_);
    return std::move(target());
  }
};

Id write_test(Builder& out, const Function& test) {
  NodeTable<Id> copies(test.nodes.size(), Id::none);
  walk(test, [&](Id id, const Node& node) {
    if (!is_pure(node.op)) return;
    Ids operands;
    for (const Id operand : node.operands) operands.push_back(copies[operand]);
    copies[id] = out.emit(node.op, node.type, std::move(operands), node.immediate);
  });
  return copies[answer_of(test)];
}

Id write_box_test(Builder& out, const InteriorBox& box) {
  Expr is_inside(out, out.boolean(true));
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!box.axes[axis]) continue;
    const auto parameter = [&](const char* stem) {
      const ResourceId id =
          out.declare({.space = Space::scalar, .type = kU32, .name = std::string(stem) + "xyz"[axis]});
      return Expr(out, out.query(Op::read, id, kU32));
    };
    Expr place(out, out.position(Op::cube_pos, static_cast<Axis>(axis)));
    if (box.has_start) place = place - parameter("interior_start_");
    is_inside = is_inside & (place < parameter("interior_count_"));
  }
  return is_inside.id();
}

// Whether the kernel takes a cube's position apart, as into a tile's row and column. Each cube can then still prove
// itself, but over a box the parts would lose their relation to each other, and the proof would fail.
bool splits_cube_position(const Function& function) {
  NodeTable<bool> follows_cube(function.nodes.size());
  NodeTable<bool> follows_unit(function.nodes.size());
  bool splits = false;
  walk(function, [&](Id id, const Node& node) {
    const Op op = node.op;
    follows_cube[id] =
        op == Op::cube_pos || std::ranges::any_of(node.operands, [&](Id from) { return follows_cube[from]; });
    follows_unit[id] =
        op == Op::unit_pos || std::ranges::any_of(node.operands, [&](Id from) { return follows_unit[from]; });
    const bool takes_a_part = op == Op::div || op == Op::rem || op == Op::mul_hi || op == Op::shr || op == Op::bit_and;
    splits |= takes_a_part && node.type.is_integer() && follows_cube[id] && !follows_unit[id];
  });
  return splits;
}

// Most kernels have no edge at the first cube, and then a cube's test is shorter. This tries the first cube with long
// buffers and large sizes. A wrong guess costs only speed.
bool has_edge_at_start(const Function& test, std::size_t first_of_box) {
  constexpr Bits kLargeSize = 1 << 14;
  const Function tried = simplify(replace_nodes(test, [&](Builder& out, const Node& node) {
    if (node.op == Op::length) return out.constant(node.type, kMaxNarrowLength);
    if (node.op != Op::read && node.op != Op::cube_count) return Id::none;
    const bool is_box = node.op == Op::read && node.immediate >= first_of_box;
    return out.constant(node.type, is_box ? 0 : kLargeSize & node.type.all_ones());
  }));
  return tried.constant(answer_of(tried)) != 1;
}

std::optional<InteriorBranch> branch_by_box(const Function& function) {
  const std::optional<InteriorFacts> facts = find_interior(function, InteriorScope::box);
  if (!facts) return {};
  InteriorBox box{.test = swept(facts->test)};
  if (box.test.constant(answer_of(box.test)) == 0) return {};
  const std::size_t first_of_box =
      box.test.resources.size() - 1 - InteriorBox::kTestParameters;  // The answer's array is last.
  box.has_start = has_edge_at_start(box.test, first_of_box);
  const bool branch_pays = facts->saved_work >= kLeastWorkForBox;
  if (!branch_pays && box.has_start) return {};
  Function interior = InteriorWriter(function, *facts).run();
  if (!branch_pays) return InteriorBranch{function, std::move(interior), std::move(box)};

  walk(box.test, [&](Id, const Node& node) {
    if (node.op == Op::read && node.immediate >= first_of_box) box.axes[(node.immediate - first_of_box) / 2] = true;
  });
  if (box.axes == std::array<bool, 3>{}) box.axes[0] = true;  // The box must at least be able to be empty.
  Function kernel = Brancher(function, *facts).run_with([&](Builder& out) { return write_box_test(out, box); });
  interior.resources = kernel.resources;
  return InteriorBranch{std::move(kernel), std::move(interior), std::move(box)};
}

std::optional<InteriorBranch> branch_by_own_test(const Function& function) {
  const std::optional<InteriorFacts> facts = find_interior(function, InteriorScope::cube);
  if (!facts) return {};
  const Function test = swept(facts->test);
  double work = 0;
  walk(test, [&](Id, const Node& node) { work += cost(test, node); });
  if (facts->saved_work < kLeastGainOverTest * work) return {};
  // Sweeping has renumbered the resources, so the kernel gets the test as it was.
  return InteriorBranch{Brancher(function, *facts).run_with([&](Builder& out) { return write_test(out, facts->test); }),
                        InteriorWriter(function, *facts).run()};
}

}  // namespace

std::optional<InteriorBranch> branch_on_interior(const Function& function, bool launch_can_help) {
  std::optional<InteriorBranch> branch;
  if (!launch_can_help || splits_cube_position(function)) branch = branch_by_own_test(function);
  if (launch_can_help && !branch) branch = branch_by_box(function);
  return branch;
}

}  // namespace kiln::ir
