#include "ir/analysis/shared_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <vector>

namespace kiln::ir {
namespace {

// The stretches between top-level barriers in which an array is accessed.
struct Lifetime {
  ResourceId array;
  std::uint32_t first;
  std::uint32_t last;
};

std::vector<Lifetime> find_lifetimes(const Function& function) {
  std::vector<Lifetime> lifetimes;
  ResourceTable<std::size_t> entries(function.resources.size(), SIZE_MAX);
  std::uint32_t stretch = 0;
  const auto note = [&](Id, const Node& node) {
    for (std::size_t slot = 0; uses_elements(node.op) && slot < resource_count(node.op); ++slot) {
      const ResourceId array = node.resource(slot);
      if (function[array].space != Space::shared) continue;
      std::size_t& entry = entries[array];
      if (entry == SIZE_MAX) {
        entry = lifetimes.size();
        lifetimes.push_back({array, stretch, stretch});
      }
      lifetimes[entry].last = stretch;
    }
  };
  for (const Id id : function[RegionId::body].nodes) {
    const Node& node = function[id];
    if (node.op == Op::sync_cube) ++stretch;
    note(id, node);
    for (const RegionId inner : node.regions) walk(function, inner, note);
  }
  return lifetimes;
}

// First-fit allocation in an address range that has no end.
class Gaps {
 public:
  std::uint64_t take(std::uint64_t bytes, std::uint64_t alignment) {
    for (auto gap = gaps_.begin();; ++gap) {
      const auto [begin, end] = *gap;
      const std::uint64_t offset = (begin + alignment - 1) / alignment * alignment;
      if (offset + bytes > end) continue;
      gaps_.erase(gap);  // Padding is given up, which keeps the gaps few.
      if (offset + bytes < end) gaps_.emplace(offset + bytes, end);
      return offset;
    }
  }

  void give_back(std::uint64_t begin, std::uint64_t end) {
    if (const auto after = gaps_.find(end); after != gaps_.end()) {
      end = after->second;
      gaps_.erase(after);
    }
    const auto next = gaps_.lower_bound(begin);
    if (next != gaps_.begin() && std::prev(next)->second == begin) begin = std::prev(next)->first;
    gaps_[begin] = end;
  }

 private:
  std::map<std::uint64_t, std::uint64_t> gaps_{{0, UINT64_MAX}};
};

}  // namespace

SharedLayout lay_out_shared(const Function& function, std::uint32_t alignment) {
  constexpr std::uint32_t kWidestAccess = 16;
  SharedLayout layout{.offsets = ResourceTable<std::uint64_t>(function.resources.size())};
  const auto padded = [&](ResourceId array) {
    return (function[array].bytes() + alignment - 1) / alignment * alignment;
  };
  Gaps gaps;
  std::multimap<std::uint32_t, ResourceId> live;  // By last stretch.
  for (const Lifetime& lifetime : find_lifetimes(function)) {
    for (; !live.empty() && live.begin()->first < lifetime.first; live.erase(live.begin())) {
      const ResourceId dead = live.begin()->second;
      gaps.give_back(layout.offsets[dead], layout.offsets[dead] + padded(dead));
    }
    const Resource& array = function[lifetime.array];
    if (array.length == 0) continue;
    const std::uint32_t natural = std::min(1U << std::countr_zero(array.type.bytes()), kWidestAccess);
    layout.offsets[lifetime.array] = gaps.take(padded(lifetime.array), std::max(alignment, natural));
    layout.bytes = std::max(layout.bytes, layout.offsets[lifetime.array] + array.bytes());
    live.emplace(lifetime.last, lifetime.array);
  }
  return layout;
}

std::uint64_t separate_shared_bytes(const Function& function, std::uint32_t granule) {
  std::uint64_t bytes = 0;
  for (const Resource& resource : function.resources) {
    if (resource.space == Space::shared) bytes += (resource.bytes() + granule - 1) / granule * granule;
  }
  return bytes;
}

void check_shared_limit(const Function& function, std::uint64_t limit, std::string_view place) {
  const std::uint64_t bytes = lay_out_shared(function).bytes;
  if (bytes <= limit) return;
  Resource largest;
  for (const Resource& resource : function.resources) {
    if (resource.space == Space::shared && resource.bytes() > largest.bytes()) largest = resource;
  }
  fail(function, largest.location,
       fmt::format("{} bytes of shared memory exceed the limit of {} bytes in a cube on {}", bytes, limit, place));
}

}  // namespace kiln::ir
