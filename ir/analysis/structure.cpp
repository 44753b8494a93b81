#include "ir/analysis/structure.hpp"

#include "ir/for_loop.hpp"

namespace kiln::ir {

Structure::Structure(const Function& function) : function_(&function), places_(function.nodes.size()) {
  record(RegionId::body, Id::none, Id::none);
}

void Structure::record(RegionId region, Id parent, Id loop) {
  for (const Id id : (*function_)[region].nodes) {
    const Node& node = (*function_)[id];
    Place& place = places_[id];
    place.parent = parent;
    place.position = ++count_;
    for (const RegionId inner : node.regions) {
      bind((*function_)[inner].arguments, id, place.position);
      record(inner, id, is_loop(node.op) ? id : loop);
    }
    place.last = count_;
    bind(node.results, id, place.last);
    if (is_jump(node.op) && node.op != Op::return_) {
      place.target = node.op == Op::yield ? parent : loop;
      Place& target = places_[place.target];
      (node.op == Op::continue_ ? target.continues : target.exits).push_back(id);
    }
  }
}

void Structure::bind(std::span<const Id> values, Id owner, std::uint32_t position) {
  for (std::uint32_t slot = 0; slot < values.size(); ++slot) {
    places_[values[slot]] = {.parent = owner, .slot = slot, .position = position, .last = position};
  }
}

std::span<const Id> Structure::receivers(Id id) const {
  const Node& node = (*function_)[id];
  switch (node.op) {
    case Op::loop:
    case Op::for_: return carried_arguments(*function_, node);
    case Op::continue_: return carried_arguments(*function_, (*function_)[target(id)]);
    case Op::yield:
    case Op::break_: return (*function_)[target(id)].results;
    default: return {};
  }
}

std::span<const Id> Structure::senders(Id bound) const {
  if ((*function_)[bound].op == Op::counter) return {};
  return (*function_)[bound].op == Op::argument ? continues(parent(bound)) : exits(parent(bound));
}

Id Structure::only_source(Id bound) const {
  const Node& owner = (*function_)[parent(bound)];
  // When the count of a `for` runs out, its results are its arguments.
  const bool is_result_of_for = owner.op == Op::for_ && (*function_)[bound].op == Op::result;
  Id source = is_result_of_for ? function_->arguments(owner)[slot(bound)] : Id::none;
  for (const Id jump : senders(bound)) {
    const Id value = (*function_)[jump].operands[slot(bound)];
    if (source != Id::none && value != source) return Id::none;
    source = value;
  }
  return source;
}

NodeTable<std::uint32_t> count_uses(const Function& function) {
  NodeTable<std::uint32_t> uses(function.nodes.size());
  walk(function, [&](Id, const Node& node) {
    for (const Id operand : node.operands) ++uses[operand];
  });
  return uses;
}

}  // namespace kiln::ir
