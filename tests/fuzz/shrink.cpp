#include "tests/fuzz/shrink.hpp"

#include <algorithm>
#include <set>

#include "ir/analysis/structure.hpp"
#include "ir/passes/eliminate_dead_code.hpp"
#include "ir/rewriter.hpp"

namespace kiln::fuzz {
namespace {

using ir::Function;
using ir::Id;
using ir::Node;
using ir::Op;

// A removed node's value is zero. The others put an operand, or an arm of an `if`, in the node's place.
enum class Edit : std::uint8_t { remove, first, second };

// The operand that is cast to take a node's place. For a cast, it is what the cast before it was given.
Id replacement(const Function& function, const Node& node, std::size_t which) {
  if (which >= node.operands.size()) return Id::none;
  if (node.op != Op::cast) return node.operands[which];
  const Node& inner = function[node.operands[0]];
  return inner.op == Op::cast ? inner.operands[0] : Id::none;
}

class Editor : public ir::Rewriter {
 public:
  Editor(const Function& function, Edit edit, std::span<const Id> chosen)
      : Rewriter(function), edit_(edit), chosen_(chosen.begin(), chosen.end()) {}

 private:
  void visit(Id id, const Node& node) override {
    const std::size_t which = edit_ == Edit::first ? 0 : 1;
    if (!chosen_.contains(id)) {
      copy(id, node);
    } else if (edit_ == Edit::remove) {
      if (!node.type.is_none()) map(id, out().constant(node.type, 0));
      for (const Id result : node.results) map(result, out().constant(source()[result].type, 0));
    } else if (node.op == Op::if_) {
      const ir::Ids values = visit_in_place(node.regions[which]);
      if (!ended()) map(node.results, values);
    } else {
      map(id, out().cast(mapped(replacement(source(), node, which)), node.type.scalar));
    }
  }

  Edit edit_;
  std::set<Id> chosen_;
};

// What makes a loop end soon must stay: its test, its counter, its flag for a counter that wraps, and all that those
// come from, up to an `and` that makes any number small.
std::set<Id> loop_controls(const Function& function) {
  std::set<Id> controls;
  ir::Ids open;
  walk(function, [&](Id id, const Node& node) {
    if (node.op == Op::loop)
      open.push_back(
          *std::ranges::find(function[node.regions[0]].nodes, Op::if_, [&](Id inner) { return function[inner].op; }));
    if (node.op == Op::for_) {
      const ir::ForLoop loop(function, node);
      for (const Id bound : {loop.begin, loop.end, loop.step}) open.push_back(bound);
    }
    if (node.op == Op::if_ && function[node.operands[0]].op == Op::argument) open.push_back(id);
  });
  const ir::Structure structure(function);
  for (std::size_t next = 0; next < open.size(); ++next) {
    const Node& node = function[open[next]];
    if (!controls.insert(open[next]).second || node.op == Op::bit_and) continue;
    for (const Id operand : node.operands) open.push_back(operand);
    if (node.op != Op::argument) continue;
    const std::size_t slot = structure.slot(open[next]);
    open.push_back(function[structure.parent(open[next])].operands[slot]);
    for (const Id jump : structure.senders(open[next])) open.push_back(function[jump].operands[slot]);
  }
  return controls;
}

// Only integers give way to an operand: some operations on floats are there to hide what devices may differ in.
bool allows(const Function& function, const Node& node, Edit edit) {
  if (is_jump(node.op) || node.op == Op::clear || node.op == Op::constant) return false;
  if (edit == Edit::remove || node.op == Op::if_) return true;
  const std::size_t which = edit == Edit::first ? 0 : 1;
  const Id operand = replacement(function, node, which);
  if (node.type.is_none() || node.type.is_float() || operand == Id::none) return false;
  return !function[operand].type.is_float() && function[operand].type.lanes == node.type.lanes;
}

ir::Ids candidates(const Function& function, Edit edit) {
  const std::set<Id> controls = loop_controls(function);
  ir::Ids found;
  walk(function, [&](Id id, const Node& node) {
    const bool stays_small = node.op == Op::bit_and && edit == Edit::second && function.constant(node.operands[1]);
    if ((stays_small || !controls.contains(id)) && allows(function, node, edit)) found.push_back(id);
  });
  std::ranges::reverse(found);  // Removing a use takes what led to it along.
  return found;
}

Function swept(const Function& function) {
  Function tidy = eliminate_dead_code(function);
  ir::ResourceTable<bool> is_used(tidy.resources.size());
  walk(tidy, [&](Id, const Node& node) {
    if (has_resource(node.op)) is_used[node.resource()] = true;
  });
  for (std::uint32_t index = 0; index < tidy.resources.size(); ++index) {
    if (!is_used[ir::ResourceId{index}]) tidy.resources[index].space = ir::Space::local;
  }
  return eliminate_dead_code(tidy);
}

}  // namespace

Function shrink(const Client& client, Function function, const Tampering& tamper) {
  const auto still_fails = [&](const Function& smaller) {
    try {
      check_soundness(smaller, client.properties().plane_dim);
    } catch (const Error&) {
      return false;
    }
    return !difference(client, smaller, tamper).empty();
  };
  for (std::size_t before = SIZE_MAX; function.nodes.size() < before;) {
    before = function.nodes.size();
    for (const Edit edit : {Edit::remove, Edit::first, Edit::second}) {
      ir::Ids open = candidates(function, edit);
      for (std::size_t run = std::max<std::size_t>(open.size() / 2, 1); run > 0; run /= 2) {
        for (std::size_t first = 0; first < open.size();) {
          Function smaller =
              swept(Editor(function, edit, std::span(open).subspan(first, std::min(run, open.size() - first))).run());
          if (still_fails(smaller)) {
            function = std::move(smaller);
            open = candidates(function, edit);
          } else {
            first += run;
          }
        }
      }
    }
  }
  return function;
}

}  // namespace kiln::fuzz
