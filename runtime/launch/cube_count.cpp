#include <kiln/runtime/cube_count.hpp>
#include <kiln/support/error.hpp>

#include <fmt/format.h>

namespace kiln {

void CubeCount::refuse_count(detail::WideInteger count) {
  throw Error(fmt::format("a grid cannot have {} cubes along an axis: the range is 0 to {}", count.text(), UINT32_MAX));
}

void CubeCount::refuse_covering(detail::WideInteger items, detail::WideInteger units) {
  throw Error(fmt::format("cubes of {} units cannot cover {} items", units.text(), items.text()));
}

}  // namespace kiln
