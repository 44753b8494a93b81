#include "ir/passes/specialise_interior.hpp"

#include "ir/analysis/interior.hpp"

namespace kiln::ir {

std::optional<Interior> specialise_interior(const Function& function) {
  std::optional<InteriorFacts> facts = find_interior(function, InteriorScope::cube);
  if (!facts) return {};
  return Interior{InteriorWriter(function, *facts).run(), std::move(facts->test)};
}

}  // namespace kiln::ir
