#include <kiln/support/error.hpp>

#include <fmt/format.h>

namespace kiln::support {

void internal_error(std::string_view what, const char* file, int line) {
  throw Error(fmt::format("internal error in kiln, at {}:{}: {}", file, line, what));
}

}  // namespace kiln::support
