#include "ir/analysis/difference.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>

namespace kiln::ir {
namespace {

// Walks two regions in step, and pairs off the values and the arrays that they make.
class Comparison {
 public:
  Comparison(const Function& first, const Function& second, ResourceId first_own)
      : first_(&first), second_(&second), first_own_(first_own) {}

  std::optional<Location> compare(RegionId first, RegionId second) {
    pair((*first_)[first].arguments, (*second_)[second].arguments);
    auto ours = operations(*first_, first);
    auto next = ours.begin();
    // Each region ends in its only jump, so the shorter one differs before it runs out.
    for (const Id id : operations(*second_, second)) {
      const Node& a = (*first_)[*next];
      const Node& b = (*second_)[id];
      if (!same_node(a, b)) return b.location;
      for (std::size_t index = 0; index < a.regions.size(); ++index) {
        if (const std::optional<Location> inner = compare(a.regions[index], b.regions[index])) return inner;
      }
      values_[*next++] = id;
      pair(a.results, b.results);
    }
    return std::nullopt;
  }

 private:
  struct IsOperation {
    const Function* function;
    bool operator()(Id id) const { return !function->constant(id); }
  };

  static std::ranges::filter_view<std::span<const Id>, IsOperation> operations(const Function& function,
                                                                               RegionId region) {
    return std::span<const Id>(function[region].nodes) | std::views::filter(IsOperation{&function});
  }

  void pair(const Ids& first, const Ids& second) {
    for (std::size_t index = 0; index < first.size(); ++index) values_[first[index]] = second[index];
  }

  bool same_node(const Node& a, const Node& b) {
    return a.op == b.op && a.type == b.type && a.results.size() == b.results.size() && same_immediate(a, b) &&
           std::ranges::equal(a.operands, b.operands, [&](Id x, Id y) { return same_value(x, y); });
  }

  bool same_immediate(const Node& a, const Node& b) {
    for (std::size_t slot = 0; slot < resource_count(a.op); ++slot) {
      if (!same_resource(a.resource(slot), b.resource(slot))) return false;
    }
    if (has_resource(a.op)) return true;
    if (info(a.op).form == Form::report) return first_->messages[a.immediate] == second_->messages[b.immediate];
    return a.immediate == b.immediate;
  }

  [[nodiscard]] bool same_value(Id a, Id b) const {
    if (const std::optional<Bits> bits = first_->constant(a))
      return bits == second_->constant(b) && (*first_)[a].type == (*second_)[b].type;
    const auto paired = values_.find(a);
    return b == (paired != values_.end() ? paired->second : a);
  }

  bool same_resource(ResourceId a, ResourceId b) {
    const Resource& x = (*first_)[a];
    const Resource& y = (*second_)[b];
    if (a != b && (std::min(a, b) < first_own_ || x.is_parameter())) return false;
    const auto [paired, is_new] = resources_.try_emplace(a, b);
    if (!is_new) return paired->second == b;
    return reverse_resources_.try_emplace(b, a).second && x.space == y.space && x.type == y.type &&
           x.length == y.length && x.contents == y.contents;
  }

  const Function* first_;
  const Function* second_;
  ResourceId first_own_;
  std::unordered_map<Id, Id> values_;
  std::unordered_map<ResourceId, ResourceId> resources_;
  std::unordered_map<ResourceId, ResourceId> reverse_resources_;
};

}  // namespace

std::optional<Location> first_difference(const Function& first, const Function& second) {
  return Comparison(first, second, ResourceId{}).compare(RegionId::body, RegionId::body);
}

std::optional<Location> first_difference(const Function& function, RegionId first, RegionId second,
                                         ResourceId first_own) {
  return Comparison(function, function, first_own).compare(first, second);
}

}  // namespace kiln::ir
