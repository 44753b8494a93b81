#include "codegen/targets/cpu/passes/loop_exits.hpp"

#include <algorithm>
#include <unordered_map>

#include "codegen/targets/cpu/passes/shaped_rewriter.hpp"
#include "ir/analysis/cost.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Id;
using ir::Op;

constexpr std::uint32_t kMaxDeferringLoopSize = 2048;

// Each value that leaves the loop takes a register for each plane throughout it, and a blend in each trip.
constexpr std::size_t kMostExitValues = 2;

class ExitDeferrer : public ShapedRewriter {
 public:
  using ShapedRewriter::ShapedRewriter;

 private:
  struct Exit {
    ir::RegionId arm;
    ir::Ids inputs;  // The loop's values that the arm uses.
  };

  [[nodiscard]] std::optional<Exit> worthwhile_exit(Id loop, Id jump) const {
    const Id branch = structure().parent(jump);
    if (branch == loop || shape(source()[branch].operands[0]).is_uniform()) return {};
    const auto& arms = source()[branch].regions;
    Exit exit{arms[source()[arms[0]].nodes.back() == jump ? 0 : 1], {}};
    bool is_straight = true;
    std::uint32_t work = 0;
    walk(source(), exit.arm, [&](Id id, const ir::Node& node) {
      is_straight &= !is_jump(node.op) || node.op == Op::yield || id == jump;
      work += is_access(node.op) && shape(node.operands[0]).varying ? 2 * ir::kCostly : ir::cost(source(), node);
      for (const Id value : node.operands) {
        if (structure().is_outside(branch, value) && !structure().is_outside(loop, value) &&
            std::ranges::count(exit.inputs, value) == 0)
          exit.inputs.push_back(value);
      }
    });
    if (!is_straight || work < 2 * ir::kCostly || exit.inputs.size() > kMostExitValues) return {};
    return exit;
  }

  [[nodiscard]] std::optional<Exit> find_exit(Id loop) const {
    const auto meets_others = [](const ir::Node& node) {
      return is_atomic(node.op) || info(node.op).effect == ir::Effect::barrier ||
             info(node.op).effect == ir::Effect::plane;
    };
    if (size(loop) > kMaxDeferringLoopSize || holds_any(source(), loop, meets_others)) return {};
    for (const Id jump : structure().exits(loop)) {
      if (std::optional<Exit> exit = worthwhile_exit(loop, jump)) return exit;
    }
    return {};
  }

  void visit(Id id, const ir::Node& node) override {
    if (const auto open = node.op == Op::break_ ? exits_.find(structure().target(id)) : exits_.end();
        open != exits_.end()) {
      ir::Ids values = mapped(node.operands);
      for (const Id input : open->second.inputs) values.push_back(out().constant(source()[input].type, 0));
      values.push_back(out().boolean(false));
      out().emit(Op::break_, std::move(values));
    } else if (const std::optional<Exit> exit = node.op == Op::loop ? find_exit(id) : std::nullopt) {
      exits_.emplace(id, *exit);
      copy(id, node);
      exits_.erase(id);
      finish_after(id, *exit);
    } else {
      copy(id, node);
    }
  }

  void visit_region(ir::RegionId region) override {
    const auto open = exits_.find(structure().target(source()[region].nodes.back()));
    if (open == exits_.end() || open->second.arm != region) return ShapedRewriter::visit_region(region);
    ir::Ids values;
    for (const Id result : source()[open->first].results) values.push_back(out().constant(source()[result].type, 0));
    for (const Id input : open->second.inputs) values.push_back(mapped(input));
    values.push_back(out().boolean(true));
    out().emit(Op::break_, std::move(values));
  }

  void finish_after(Id loop, const Exit& exit) {
    const ir::Ids& results = source()[loop].results;
    const std::span<const Id> nodes = source()[exit.arm].nodes;
    for (const Id input : exit.inputs) map(input, out().add_result(mapped(loop), source()[input].type));
    const Id branch = out().add_if(out().add_result(mapped(loop), ir::kBool));
    out().enter(target()[branch].regions[0]);
    for (const Id id : nodes.first(nodes.size() - 1)) visit_at(id);
    out().emit(Op::yield, mapped(source()[nodes.back()].operands));
    out().leave();
    out().enter(target()[branch].regions[1]);
    out().emit(Op::yield, mapped(results));
    out().leave();
    for (const Id result : results) map(result, out().add_result(branch, source()[result].type));
  }

  std::unordered_map<Id, Exit> exits_;  // By loop, while it is being copied.
};

}  // namespace

ir::Function defer_loop_exits(const ir::Function& function, const Tiling& tiling) {
  return contains(function, Op::loop) ? ExitDeferrer(function, tiling).run() : function;
}

}  // namespace kiln::codegen::cpu
