#include "benchmarks/applications/reference.hpp"

#include <algorithm>

#include "benchmarks/applications/loops.hpp"

namespace kiln::benchmarks {

void check_against_loops(const std::string& name, const Agreement& agreement, const Arguments& inputs,
                         const Arguments& outputs) {
  Arguments expected = inputs;
  std::vector<HostArgument> views(expected.size());
  std::ranges::transform(expected, views.begin(), view_of);
  plain::all_loops().at(name)(views);
  for (std::size_t index = 0; index < agreement.outputs; ++index) {
    const auto compare = [&]<class T>(T& wanted) {
      if constexpr (!std::is_arithmetic_v<T>) {
        T actual = std::get<T>(outputs[index]);
        if (!agreement.is_ordered) {
          std::ranges::sort(wanted);
          std::ranges::sort(actual);
        }
        for (std::size_t at = 0; at < wanted.size(); ++at) expect(actual, at, wanted[at], agreement.tolerance);
      }
    };
    std::visit(compare, expected[index]);
  }
}

}  // namespace kiln::benchmarks
