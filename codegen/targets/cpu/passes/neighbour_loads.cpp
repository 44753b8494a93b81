#include "codegen/targets/cpu/passes/neighbour_loads.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "codegen/targets/cpu/passes/shaped_rewriter.hpp"
#include "ir/analysis/array_uses.hpp"
#include "ir/analysis/linear.hpp"
#include "ir/passes/insert_bounds_checks.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Id;
using ir::Op;

constexpr std::int64_t kNeighbourhoodBytes = 32;
constexpr std::size_t kMostAnchorsSearched = 32;

class NeighbourHoister : public ShapedRewriter {
 public:
  NeighbourHoister(const ir::Function& function, const Tiling& tiling, const ir::ResourceTable<bool>& exclusive)
      : ShapedRewriter(function, tiling), uses_(find_array_uses(function)), exclusive_(&exclusive) {
    std::vector<Anchor> anchors;
    plan(ir::RegionId::body, anchors);
  }

 private:
  struct Anchor {
    Id load;
    ir::LinearForm index;
  };

  struct Neighbour {
    Id load;
    std::int64_t distance;
  };

  [[nodiscard]] bool is_eligible(const ir::Node& node) const {
    if (node.op != Op::load || uses_[node.resource()].is_written || !(*exclusive_)[node.resource()]) return false;
    const std::optional<std::int64_t> stride = shape(node.operands[0]).stride;
    return (!stride || *stride > 1) && (node.guard() == Id::none || has_bounds_check(source(), node));
  }

  // `anchors` are the earlier loads that are sure to have run in this trip of the innermost loop.
  void plan(ir::RegionId region, std::vector<Anchor>& anchors) {
    const std::size_t outer = anchors.size();
    for (const Id id : source()[region].nodes) {
      const ir::Node& node = source()[id];
      if (is_eligible(node)) {
        Anchor own{id, ir::LinearForm(source(), node.operands[0])};
        if (!join(own, std::span(anchors).first(outer))) anchors.push_back(std::move(own));
      }
      std::vector<Anchor> none;
      for (const ir::RegionId inner : node.regions) plan(inner, is_loop(node.op) ? none : anchors);
    }
    anchors.erase(anchors.begin() + static_cast<std::ptrdiff_t>(outer), anchors.end());
  }

  bool join(const Anchor& own, std::span<const Anchor> anchors) {
    const ir::ResourceId array = source()[own.load].resource();
    const std::int64_t reach = kNeighbourhoodBytes / source()[array].type.bytes();
    for (const Anchor& anchor : anchors.last(std::min(anchors.size(), kMostAnchorsSearched))) {
      const auto distance = static_cast<std::int64_t>(static_cast<ir::Bits>(own.index.offset) - anchor.index.offset);
      if (source()[anchor.load].resource() != array || anchor.index.terms != own.index.terms || distance <= -reach ||
          distance >= reach)
        continue;
      neighbours_[anchor.load].push_back({own.load, distance});
      moved_.insert(own.load);
      return true;
    }
    return false;
  }

  void visit(Id id, const ir::Node& node) override {
    if (moved_.contains(id)) return;
    copy(id, node);
    const auto found = neighbours_.find(id);
    if (found == neighbours_.end()) return;
    for (const Neighbour& neighbour : found->second) {
      out().set_location(source()[neighbour.load].location);
      map(neighbour.load,
          add_checked_load(out(), node.resource(), {(value_of(node.operands[0]) + neighbour.distance).id()}));
    }
  }

  ir::ResourceTable<ir::ArrayUse> uses_;
  const ir::ResourceTable<bool>* exclusive_;
  std::unordered_map<Id, std::vector<Neighbour>> neighbours_;  // By anchor.
  std::unordered_set<Id> moved_;
};

}  // namespace

ir::Function hoist_neighbour_loads(const ir::Function& function, const Tiling& tiling,
                                   const ir::ResourceTable<bool>& exclusive) {
  if (!contains(function, Op::if_) || contains(function, Op::fence_device)) return function;
  return NeighbourHoister(function, tiling, exclusive).run();
}

}  // namespace kiln::codegen::cpu
