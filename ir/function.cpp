#include <kiln/ir/function.hpp>
#include <kiln/support/error.hpp>

#include <fmt/format.h>

namespace kiln::ir {
namespace {

std::string text_place(const Header& kernel, Location location) {
  return fmt::format("{}:{}:{}", kernel.text_path, location.text_line, location.text_column);
}

bool has_cpp_line(const Header& kernel, Location location) {
  return location.line != 0 && location.file < kernel.files.size();
}

}  // namespace

std::string describe(const Header& kernel, Location location) {
  if (has_cpp_line(kernel, location)) return fmt::format("{}:{}", kernel.files[location.file], location.line);
  return location.text_line != 0 ? text_place(kernel, location) : "an unknown line";
}

Error error_at(const Header& kernel, Location location, std::string_view what) {
  std::string message = fmt::format("kernel \"{}\": {}", kernel.name, what);
  const bool from_cpp = has_cpp_line(kernel, location);
  if (location.text_line != 0) {
    message = fmt::format("{}: {}", text_place(kernel, location), message);
    if (from_cpp) message += fmt::format(" (traced at {})", describe(kernel, location));
  } else if (from_cpp) {
    message = fmt::format("{}: {}", describe(kernel, location), message);
  } else if (!kernel.text_path.empty()) {
    message = fmt::format("{}:1:1: {}", kernel.text_path, message);
  }
  return Error{message};
}

void fail(const Header& kernel, Location location, std::string_view what) { throw error_at(kernel, location, what); }

}  // namespace kiln::ir
