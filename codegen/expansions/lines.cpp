#include "codegen/expansions/lines.hpp"

#include <algorithm>
#include <utility>

#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

class Scalariser : public Rewriter {
 public:
  explicit Scalariser(const Function& function) : Rewriter(function), lanes_(function.nodes.size()) {}

 private:
  using Lanes = Ids;

  void visit(Id id, const Node& node) override {
    if (info(node.op).effect == Effect::control) {
      visit_control(node);
    } else {
      lanes_[id] = lanes_of(node);
    }
  }

  Lanes lanes_of(const Node& node) {
    const auto chosen = [&] { return source().constant(node.operands[1]).value(); };
    if (node.op == Op::extract) return {lanes_[node.operands[0]][chosen()]};
    if (node.op == Op::splat) return Lanes(node.type.lanes, lanes_[node.operands[0]][0]);  // NOLINT(*-braced-init-list)
    if (node.op == Op::insert) {
      Lanes lanes = lanes_[node.operands[0]];
      lanes[chosen()] = lanes_[node.operands[2]][0];
      return lanes;
    }
    if (is_access(node.op) || node.op == Op::plane_mma) return on_whole_lines(node);
    Lanes lanes;
    for (std::size_t lane = 0; lane < node.type.lanes; ++lane) {
      Ids operands;
      for (const Id operand : node.operands)
        operands.push_back(lanes_[operand][std::min(lane, lanes_[operand].size() - 1)]);
      lanes.push_back(out().emit(node.op, node.type.element(), std::move(operands), node.immediate));
    }
    return lanes;
  }

  Lanes on_whole_lines(const Node& node) {
    Ids operands;
    for (const Id operand : node.operands) operands.push_back(whole(operand));
    const Id value = out().emit(node.op, node.type, std::move(operands), node.immediate);
    if (!node.type.is_line()) return {value};
    Lanes lanes;
    for (std::uint32_t lane = 0; lane < node.type.lanes; ++lane) {
      lanes.push_back(out().emit(Op::extract, {value, out().constant(kU32, lane)}));
    }
    return lanes;
  }

  Id whole(Id value) {
    const Lanes& lanes = lanes_[value];
    if (lanes.size() == 1) return lanes[0];
    Id line = out().constant(source()[value].type, 0);
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
      line = out().emit(Op::insert, {line, out().constant(kU32, lane), lanes[lane]});
    }
    return line;
  }

  void visit_control(const Node& node) {
    Ids operands;
    for (const Id operand : node.operands)
      operands.insert(operands.end(), lanes_[operand].begin(), lanes_[operand].end());
    if (is_jump(node.op)) {
      out().emit(node.op, std::move(operands));
      return;
    }
    const Id owner = out().add_like(node, std::move(operands));
    for (std::size_t index = 0; index < node.regions.size(); ++index) {
      const RegionId region = target()[owner].regions[index];
      auto next = target()[region].arguments.begin();
      for (const Id argument : source()[node.regions[index]].arguments) {
        const auto first = std::exchange(next, next + source()[argument].type.lanes);
        lanes_[argument] = Ids(first, next);
      }
      visit_into(node.regions[index], region);
    }
    for (const Id result : node.results) {
      const Type type = source()[result].type;
      while (lanes_[result].size() < type.lanes) lanes_[result].push_back(out().add_result(owner, type.element()));
    }
  }

  NodeTable<Lanes> lanes_;
};

}  // namespace

Function scalarise_lines(const Function& function) {
  const bool has_lines = std::ranges::any_of(function.nodes, [](const Node& node) { return node.type.is_line(); });
  return has_lines ? Scalariser(function).run() : function;
}

}  // namespace kiln::ir
