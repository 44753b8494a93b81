#include "ir/passes/promote_locals.hpp"

#include <algorithm>
#include <utility>

#include "ir/analysis/structure.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

constexpr std::uint32_t kMaxPromotedLength = 256;
constexpr std::size_t kFew = 8;
constexpr std::size_t kCounterCells = 2;  // A `loop` that counts usually changes its counter first.

// One element of a promoted array.
using Cell = std::uint32_t;

struct Candidate {
  bool promoted = false;
  bool seen = false;
  // The `if` or loop in one of whose regions the array is declared and stays. Nothing outside has to merge its values.
  Id scope = Id::none;
  std::uint32_t scope_end = 0;
  Cell first = 0;
};

// The local arrays that are given a value which plainly differs between units. It may miss some.
ResourceTable<bool> find_varying_arrays(const Function& function) {
  ResourceTable<bool> arrays(function.resources.size());
  NodeTable<bool> values(function.nodes.size());
  walk(function, [&](Id id, const Node& node) {
    const bool has_varying_operand = std::ranges::any_of(node.operands, [&](Id operand) { return values[operand]; });
    if (node.op == Op::store) arrays[node.resource()] |= has_varying_operand;
    if (node.op == Op::load) values[id] = has_varying_operand || arrays[node.resource()];
    if (node.op == Op::for_) values[ForLoop(function, node).counter] = has_varying_operand;
    if (is_pure(node.op)) {
      const bool is_own_position = node.op == Op::unit_pos || node.op == Op::absolute_pos;
      values[id] = has_varying_operand || (is_own_position && units_along(function.cube_dim, node.axis()) > 1);
    }
  });
  return arrays;
}

class Promoter : public Rewriter {
 public:
  Promoter(const Function& function, bool keeps_faults)
      : Rewriter(function),
        keeps_faults_(keeps_faults),
        structure_(function),
        candidates_(function.resources.size()),
        merged_(function.nodes.size()) {
    for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
      const Resource& resource = function.resources[index];
      candidates_[ResourceId{index}].promoted = resource.space == Space::local && resource.length <= kMaxPromotedLength;
    }
    survey(RegionId::body);
    for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
      Candidate& candidate = candidates_[ResourceId{index}];
      candidate.first = static_cast<Cell>(arrays_.size());
      if (candidate.promoted) arrays_.insert(arrays_.end(), function.resources[index].length, ResourceId{index});
    }
    values_.resize(arrays_.size(), Id::none);
    last_write_.resize(arrays_.size(), Id::none);
    walk(function, [&](Id id, const Node& node) {
      if (is_promoted(node) && node.op != Op::load) note_write(id, node);
    });
    leave_costly_arrays();
  }

 private:
  [[nodiscard]] bool is_promoted(const Node& node) const {
    return has_resource(node.op) && candidates_[node.resource()].promoted;
  }

  void survey(RegionId region) {
    const std::uint32_t end = structure_.position(source()[region].nodes.back());
    for (const Id id : source()[region].nodes) {
      const Node& node = source()[id];
      for (const RegionId inner : node.regions) survey(inner);
      // Only an access to one array can become a use of a value.
      if (resource_count(node.op) > 1)
        candidates_[node.resource(0)].promoted = candidates_[node.resource(1)].promoted = false;
      if (!is_promoted(node) || node.op == Op::length) continue;
      Candidate& candidate = candidates_[node.resource()];
      if (is_access(node.op) && (!source().constant(node.operands[0]) || node.guard() != Id::none)) {
        candidate.promoted = false;
      } else if (const auto [first, past] = cells(node); keeps_faults_ && first == past) {
        candidate.promoted = false;
      } else if (!candidate.seen) {
        candidate.seen = true;
        candidate.scope_end = end;
        if (node.op != Op::load && past - first == source()[node.resource()].length) {
          candidate.scope = structure_.parent(id);
        }
      } else if (structure_.position(id) > candidate.scope_end) {
        candidate.scope = Id::none;
      }
    }
  }

  // The cells that a node touches: none if its index is out of bounds.
  [[nodiscard]] std::pair<Cell, Cell> cells(const Node& node) const {
    const Cell first = candidates_[node.resource()].first;
    const std::uint32_t length = source()[node.resource()].length;
    if (node.op == Op::clear) return {first, first + length};
    if (node.op == Op::length) return {};
    const Node& index = source()[node.operands[0]];
    const auto element = static_cast<std::uint64_t>(index.type.extend(index.immediate));
    if (element >= length) return {};
    return {first + static_cast<Cell>(element), first + static_cast<Cell>(element) + 1};
  }

  void note_write(Id id, const Node& node) {
    const Id scope = candidates_[node.resource()].scope;
    for (auto [cell, past] = cells(node); cell < past; ++cell) {
      const Id earlier = std::exchange(last_write_[cell], id);
      for (Id owner = structure_.parent(id); owner != scope; owner = structure_.parent(owner)) {
        if (earlier != Id::none && structure_.holds(owner, earlier)) break;
        merged_[owner].push_back(cell);
      }
    }
  }

  // Each jump of a loop passes on every cell that the loop changes. With many jumps and many cells, the result would be
  // quadratic in size, so such a loop keeps its variables in memory, all but its counter.
  void leave_costly_arrays() {
    Ids loops;
    bool synchronises = false;
    walk(source(), [&](Id id, const Node& node) {
      const Effect effect = info(node.op).effect;
      synchronises |= effect == Effect::barrier || effect == Effect::plane || is_matrix_operation(node.op);
      const std::size_t jumps = is_loop(node.op) ? structure_.exits(id).size() + structure_.continues(id).size() : 0;
      if (jumps > kFew && merged_[id].size() > kFew) loops.push_back(id);
    });
    if (loops.empty()) return;

    // A load from memory counts as varying, and a barrier may rely on a variable that is uniform.
    const ResourceTable<bool> may_stay =
        synchronises ? find_varying_arrays(source()) : ResourceTable<bool>(source().resources.size(), true);
    for (const Id loop : loops) {
      const std::vector<Cell>& cells = merged_[loop];
      for (const Cell cell : std::span(cells).subspan(source()[loop].op == Op::loop ? kCounterCells : 0)) {
        if (may_stay[arrays_[cell]]) candidates_[arrays_[cell]].promoted = false;
      }
    }
    walk(source(), [&](Id id, const Node&) {
      std::erase_if(merged_[id], [&](Cell cell) { return !candidates_[arrays_[cell]].promoted; });
    });
  }

  void visit(Id id, const Node& node) override {
    if (has_regions(node.op)) {
      visit_construct(id, node);
    } else if (is_jump(node.op) && node.op != Op::return_) {
      out().emit(node.op, with_cells(node.operands, structure_.target(id)));
    } else if (!is_promoted(node) || node.op == Op::length) {
      copy(id, node);
    } else if (const auto [first, past] = cells(node); node.op == Op::load) {
      map(id, first == past ? out().constant(node.type, 0) : value(first));
    } else {
      std::fill(values_.begin() + first, values_.begin() + past,
                node.op == Op::store ? mapped(node.operands[1]) : Id::none);
    }
  }

  void visit_construct(Id id, const Node& node) {
    const std::vector<Cell>& merged = merged_[id];
    const std::size_t carried = structure_.receivers(id).size();
    const std::span<const Id> operands = node.operands;
    Ids inputs = is_loop(node.op) ? with_cells(operands.first(carried), id) : Ids{};
    for (const Id other : operands.subspan(carried)) inputs.push_back(mapped(other));
    const Id owner = out().add_like(node, std::move(inputs));
    Ids at_entry;
    if (is_loop(node.op)) {
      const std::span<const Id> arguments = target().arguments(target()[owner]);
      map(structure_.receivers(id), arguments);
      if (node.op == Op::for_) map(source().arguments(node).back(), arguments.back());
      for (const Id argument : arguments.subspan(carried, merged.size())) at_entry.push_back(argument);
    } else {
      for (const Cell cell : merged) at_entry.push_back(values_[cell]);
    }
    for (std::size_t index = 0; index < node.regions.size(); ++index) {
      for (std::size_t slot = 0; slot < merged.size(); ++slot) values_[merged[slot]] = at_entry[slot];
      visit_into(node.regions[index], target()[owner].regions[index]);
    }
    for (const Id result : node.results) map(result, out().add_result(owner, source()[result].type));
    for (const Cell cell : merged) values_[cell] = out().add_result(owner, source()[arrays_[cell]].type);
  }

  Ids with_cells(std::span<const Id> operands, Id owner) {
    Ids values = mapped(operands);
    for (const Cell cell : merged_[owner]) values.push_back(value(cell));
    return values;
  }

  Id value(Cell cell) {
    return values_[cell] != Id::none ? values_[cell] : out().constant(source()[arrays_[cell]].type, 0);
  }

  bool keeps_faults_;
  Structure structure_;
  ResourceTable<Candidate> candidates_;
  NodeTable<std::vector<Cell>> merged_;  // The cells that each `if` or loop changes and passes on.
  std::vector<ResourceId> arrays_;       // Of each cell.
  Ids values_;                           // None stands for zero.
  Ids last_write_;
};

}  // namespace

Function promote_locals(const Function& function) { return Promoter(function, false).run(); }

Function promote_sound_locals(const Function& function) { return Promoter(function, true).run(); }

}  // namespace kiln::ir
