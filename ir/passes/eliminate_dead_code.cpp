#include "ir/passes/eliminate_dead_code.hpp"

#include <array>
#include <utility>

#include "ir/analysis/structure.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

class Liveness {
 public:
  Liveness(const Function& function, const Structure& structure, bool keeps_writes)
      : function_(&function),
        structure_(&structure),
        nodes_(function.nodes.size()),
        resources_(function.resources.size()),
        writers_(function.resources.size()) {
    walk(function, [&](Id id, const Node& node) {
      const Effect effect = info(node.op).effect;
      if (effect == Effect::writes && !keeps_writes && function[node.resource()].space != Space::buffer) {
        writers_[node.resource()].push_back(id);
      } else if (effect == Effect::writes || effect == Effect::barrier || effect == Effect::reports ||
                 effect == Effect::matrix || node.op == Op::return_) {
        mark(id);
      }
    });
    while (!pending_.empty()) {
      const Id id = pending_.back();
      pending_.pop_back();
      mark_needs(id);
    }
  }

  bool operator[](Id id) const { return nodes_[id]; }
  bool operator[](ResourceId id) const { return resources_[id] || (*function_)[id].is_parameter(); }

 private:
  void mark(Id id) {
    if (id == Id::none || nodes_[id]) return;
    nodes_[id] = true;
    pending_.push_back(id);
  }

  void mark_all(std::span<const Id> ids) {
    for (const Id id : ids) mark(id);
  }

  // A jump or a loop needs none of its operands: each is needed by the bound value that takes it.
  void mark_needs(Id id) {
    const Node& node = (*function_)[id];
    mark(structure_->parent(id));
    if (info(node.op).form == Form::bound) {
      const std::size_t slot = structure_->slot(id);
      for (const Id jump : structure_->senders(id)) mark((*function_)[jump].operands[slot]);
      const Node& owner = (*function_)[structure_->parent(id)];
      if (node.op == Op::argument) mark(owner.operands[slot]);
      if (node.op == Op::result && owner.op == Op::for_) mark(function_->arguments(owner)[slot]);
    } else if (is_loop(node.op)) {
      if (node.op == Op::for_) {
        const ForLoop loop(*function_, node);
        mark_all(std::array{loop.counter, loop.begin, loop.end, loop.step});
      }
      mark_all(structure_->exits(id));
      mark_all(structure_->continues(id));
    } else if (!is_jump(node.op)) {
      mark_all(node.operands);
    }
    for (std::size_t slot = 0; slot < resource_count(node.op); ++slot) {
      if (!std::exchange(resources_[node.resource(slot)], true)) mark_all(writers_[node.resource(slot)]);
    }
  }

  const Function* function_;
  const Structure* structure_;
  NodeTable<bool> nodes_;
  ResourceTable<bool> resources_;
  ResourceTable<Ids> writers_;
  Ids pending_;
};

class Sweeper : public Rewriter {
 public:
  Sweeper(const Function& function, bool keeps_writes)
      : Rewriter(function),
        structure_(function),
        live_(function, structure_, keeps_writes),
        renamed_(function.resources.size()) {
    target().resources.clear();
    for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
      const ResourceId resource{index};
      if (live_[resource]) renamed_[resource] = out().declare(function[resource]);
    }
  }

 private:
  void visit(Id id, const Node& node) override {
    if (is_jump(node.op)) {
      out().emit(node.op, passed_values(id, node));
    } else if (!live_[id]) {
      return;
    } else if (has_regions(node.op)) {
      copy_construct(id, node);
    } else if (has_resource(node.op)) {
      Node named;
      for (std::size_t slot = 0; slot < resource_count(node.op); ++slot)
        named.set_resource(slot, renamed_[node.resource(slot)]);
      map(id, out().emit(node.op, node.type, mapped(node.operands), named.immediate));
    } else {
      copy(id, node);
    }
  }

  void copy_construct(Id id, const Node& node) {
    const Id owner = out().add_like(node, passed_values(id, node));
    for (std::size_t index = 0; index < node.regions.size(); ++index) {
      const RegionId region = target()[owner].regions[index];
      std::size_t kept = 0;
      for (const Id argument : source()[node.regions[index]].arguments) {
        if (live_[argument]) map(argument, target()[region].arguments[kept++]);
      }
      visit_into(node.regions[index], region);
    }
    for (const Id result : node.results) {
      if (keeps_slot(result)) map(result, out().add_result(owner, source()[result].type));
    }
  }

  // Gives the argument that shares its slot with a result of a `for`, and any other bound value itself.
  [[nodiscard]] Id slot_keeper(Id bound) const {
    const Node& owner = source()[structure_.parent(bound)];
    return owner.op == Op::for_ ? source().arguments(owner)[structure_.slot(bound)] : bound;
  }

  [[nodiscard]] bool keeps_slot(Id bound) const { return live_[slot_keeper(bound)]; }

  // The operands of a jump or a construct, less those of the slots that go. If only its argument keeps a slot, nothing
  // uses what a `break` gives there, so the argument will do.
  Ids passed_values(Id id, const Node& node) {
    const std::span<const Id> receivers = structure_.receivers(id);
    Ids values;
    for (std::size_t slot = 0; slot < node.operands.size(); ++slot) {
      if (slot >= receivers.size() || live_[receivers[slot]]) {
        values.push_back(mapped(node.operands[slot]));
      } else if (keeps_slot(receivers[slot])) {
        values.push_back(mapped(slot_keeper(receivers[slot])));
      }
    }
    return values;
  }

  Structure structure_;
  Liveness live_;
  ResourceTable<ResourceId> renamed_;
};

}  // namespace

Function eliminate_dead_code(const Function& function) { return Sweeper(function, false).run(); }

Function eliminate_dead_values(const Function& function) { return Sweeper(function, true).run(); }

}  // namespace kiln::ir
