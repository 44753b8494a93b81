#include "ir/passes/promote_accesses.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "ir/analysis/linear.hpp"
#include "ir/analysis/structure.hpp"
#include "ir/passes/insert_bounds_checks.hpp"
#include "ir/passes/promote_locals.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

constexpr std::size_t kMostPromotedElements = 16;  // Of one array, in one loop.

class AccessPromoter : public Rewriter {
 public:
  AccessPromoter(const Function& function, const ResourceTable<bool>& exclusive)
      : Rewriter(function), structure_(function), exclusive_(&exclusive) {
    walk(function, [&](Id id, const Node& node) {
      if (is_loop(node.op)) plan(id);
    });
  }

  [[nodiscard]] bool is_needed() const { return !elements_.empty(); }

 private:
  // The loads and stores of one element in one loop.
  using Element = Ids;

  struct Variables {
    ResourceId value;
    ResourceId changed;
  };

  // An outer loop is planned first, and keeps the accesses that it takes.
  void plan(Id loop) {
    std::map<ResourceId, Ids> accesses;
    bool is_possible = true;
    walk(source(), source()[loop].regions[0], [&](Id id, const Node& node) {
      is_possible &= info(node.op).effect != Effect::barrier && node.op != Op::return_;
      if (is_access(node.op) || node.op == Op::clear) accesses[node.resource()].push_back(id);
    });
    if (!is_possible) return;
    for (const auto& [array, ids] : accesses) {
      if (!(*exclusive_)[array] || variables_.contains(ids[0])) continue;
      for (Element& element : find_elements(loop, ids)) {
        const Variables variables{out().declare({.space = Space::local, .type = source()[array].type, .length = 1}),
                                  out().declare({.space = Space::local, .type = kBool, .length = 1})};
        for (const Id access : element) variables_.emplace(access, variables);
        elements_[loop].push_back(std::move(element));
      }
    }
  }

  // Sorts a loop's accesses to one array by their element. Returns nothing unless all of them can be promoted.
  [[nodiscard]] std::vector<Element> find_elements(Id loop, const Ids& accesses) const {
    const auto is_outside = [&](Id value) { return value == Id::none || structure_.is_outside(loop, value); };
    const auto is_plain = [&](Id id) {
      const Node& node = source()[id];
      return (node.op == Op::load || node.op == Op::store) && is_outside(node.operands[0]) && is_outside(node.guard());
    };
    if (!std::ranges::all_of(accesses, is_plain) ||
        std::ranges::none_of(accesses, [&](Id id) { return source()[id].op == Op::store; }))
      return {};
    const LinearForm first(source(), source()[accesses[0]].operands[0]);
    std::map<std::int64_t, Element> by_offset;
    for (const Id id : accesses) {
      const LinearForm index(source(), source()[id].operands[0]);
      Element& element = by_offset[index.offset];
      element.push_back(id);
      if (index.terms != first.terms || source()[id].guard() != source()[element[0]].guard() ||
          by_offset.size() > kMostPromotedElements)
        return {};
    }
    std::vector<Element> elements;
    for (auto& [offset, element] : by_offset) elements.push_back(std::move(element));
    return elements;
  }

  Id get(ResourceId variable) { return out().access(Op::load, variable, {out().constant(kU32, 0)}); }
  void set(ResourceId variable, Id value) { out().access(Op::store, variable, {out().constant(kU32, 0), value}); }

  void visit(Id id, const Node& node) override {
    if (const auto loop = elements_.find(id); loop != elements_.end()) {
      for (const Element& element : loop->second) read_before(element[0]);
      out().set_location(node.location);
      copy(id, node);
      for (const Element& element : loop->second) write_after(element[0]);
    } else if (const auto promoted = variables_.find(id); promoted == variables_.end()) {
      copy(id, node);
    } else if (node.op == Op::store) {
      set(promoted->second.value, mapped(node.operands[1]));
      set(promoted->second.changed, out().boolean(true));
    } else {
      const Id value = get(promoted->second.value);
      const bool is_guarded = node.guard() != Id::none;
      map(id, is_guarded ? out().emit(Op::select, {mapped(node.guard()), value, out().constant(node.type, 0)}) : value);
    }
  }

  void read_before(Id access) {
    const Node& node = source()[access];
    out().set_location(node.location);
    set(variables_.at(access).value, add_checked_load(out(), node.resource(), {mapped(node.operands[0])}));
    set(variables_.at(access).changed, out().boolean(false));
  }

  void write_after(Id access) {
    const Node& node = source()[access];
    out().set_location(node.location);
    Id guard = get(variables_.at(access).changed);
    if (node.guard() != Id::none) guard = out().emit(Op::bit_and, {guard, mapped(node.guard())});
    out().access(Op::store, node.resource(), {mapped(node.operands[0]), get(variables_.at(access).value), guard});
  }

  Structure structure_;
  const ResourceTable<bool>* exclusive_;
  std::unordered_map<Id, std::vector<Element>> elements_;  // By loop.
  std::unordered_map<Id, Variables> variables_;            // By access.
};

}  // namespace

Function promote_accesses(const Function& function, const ResourceTable<bool>& exclusive) {
  AccessPromoter promoter(function, exclusive);
  return promoter.is_needed() ? promote_locals(promoter.run()) : function;
}

}  // namespace kiln::ir
