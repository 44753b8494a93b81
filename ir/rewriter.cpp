#include "ir/rewriter.hpp"

#include <utility>

namespace kiln::ir {

Rewriter::Rewriter(const Function& source)
    : source_(&source),
      target_(static_cast<const Header&>(source)),
      builder_(target_),
      mapping_(source.nodes.size(), Id::none) {}

Function Rewriter::run() {
  visit_region(RegionId::body);
  return std::move(target_);
}

void Rewriter::visit_region(RegionId region) {
  for (const Id id : source()[region].nodes) {
    visit_at(id);
    if (ended()) return;
  }
}

void Rewriter::visit_at(Id id) {
  const Node& node = source()[id];
  builder_.set_location(node.location);
  visit(id, node);
}

void Rewriter::visit_into(RegionId from, RegionId into) {
  builder_.enter(into);
  visit_region(from);
  builder_.leave();
}

Ids Rewriter::visit_in_place(RegionId arm) {
  for (const Id id : source()[arm].nodes) {
    if (source()[id].op == Op::yield) return mapped(source()[id].operands);
    visit_at(id);
    if (ended()) break;
  }
  return {};
}

void Rewriter::copy(Id id, const Node& node) {
  if (!has_regions(node.op)) {
    map(id, builder_.emit(node.op, node.type, mapped(node.operands), node.immediate));
    return;
  }
  const Id owner = builder_.add_like(node, mapped(node.operands));
  map(id, owner);
  for (std::size_t index = 0; index < node.regions.size(); ++index) {
    const RegionId region = target_[owner].regions[index];
    map(source()[node.regions[index]].arguments, target_[region].arguments);
    visit_into(node.regions[index], region);
  }
  for (const Id result : node.results) map(result, builder_.add_result(owner, source()[result].type));
}

void Rewriter::map(std::span<const Id> old_values, std::span<const Id> new_values) {
  for (std::size_t index = 0; index < old_values.size(); ++index) map(old_values[index], new_values[index]);
}

Ids Rewriter::mapped(std::span<const Id> old_values) const {
  Ids values;
  values.reserve(old_values.size());
  for (const Id value : old_values) values.push_back(mapped(value));
  return values;
}

bool Rewriter::ended() const {
  const Ids& nodes = target_[builder_.region()].nodes;
  return !nodes.empty() && is_jump(target_[nodes.back()].op);
}

Function replace_nodes(const Function& source, const Replacement& replacement) {
  class Replacer : public Rewriter {
   public:
    Replacer(const Function& function, const Replacement& replace) : Rewriter(function), replace_(&replace) {}

   private:
    void visit(Id id, const Node& node) override {
      if (info(node.op).effect == Effect::control) {
        copy(id, node);
        return;
      }
      Node renamed = node;
      for (Id& operand : renamed.operands) operand = mapped(operand);
      const Id value = (*replace_)(out(), renamed);
      map(id, value != Id::none ? value : out().emit(node.op, node.type, std::move(renamed.operands), node.immediate));
    }

    const Replacement* replace_;
  };
  return Replacer(source, replacement).run();
}

}  // namespace kiln::ir
