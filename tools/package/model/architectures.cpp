#include <algorithm>
#include <set>

#include "tools/package/model/document.hpp"

namespace kiln::package::detail {
namespace {

auto number_of(const Capability& capability) { return std::pair(capability.major, capability.minor); }

}  // namespace

std::vector<Capability> default_capabilities(const Version& toolkit) {
  std::vector<Capability> all{{7, 5}, {8, 0}, {8, 6}, {8, 7}, {8, 9}, {9, 0}};
  if (toolkit >= Version("13")) {
    all.insert(all.end(), {{10, 0}, {11, 0}, {12, 0}, {12, 1}});
  } else {
    all.insert(all.begin(), {{7, 0}, {7, 2}});
    if (toolkit >= Version("12.8")) all.insert(all.end(), {{10, 0}, {10, 1}, {12, 0}});
  }
  all.back().has_ptx = true;
  return all;
}

std::vector<Capability> choose_capabilities(std::span<const Capability> requested,
                                            std::span<const Capability> toolkit) {
  std::set<Capability> built;
  for (const Capability& gpu : toolkit) {
    std::optional<Capability> best;
    bool has_its_own = false;
    for (const Capability& request : requested) {
      if (request.suffix != '\0') {
        if (number_of(request) != number_of(gpu)) continue;
        built.insert(request);
        has_its_own = true;
      } else if (number_of(request) <= number_of(gpu) && (request.major == gpu.major || request.has_ptx)) {
        best = std::max(best.value_or(request), request);
      }
    }
    if (best && !has_its_own) built.insert(*best);
  }
  return {built.begin(), built.end()};
}

const std::vector<std::string>& default_rocm_archs() {
  static const std::vector<std::string> archs{"gfx906",  "gfx908",  "gfx90a",  "gfx942",  "gfx950",
                                              "gfx1030", "gfx1100", "gfx1101", "gfx1200", "gfx1201"};
  return archs;
}

}  // namespace kiln::package::detail
