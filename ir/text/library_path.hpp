#pragma once

#include <string_view>

// Which of the C++ files that a kernel names are not its author's.
namespace kiln::ir {

// Whether this is a header of `<kiln/library.hpp>`.
inline bool is_algorithm_path(std::string_view path) {
  return path.find("include/kiln/library/") != std::string_view::npos;
}

// Whether this is any file of kiln's, or of the standard library's, where `std::plus` is traced. kiln's own build gives
// its `.cpp` files paths from the project's root.
inline bool is_library_path(std::string_view path) {
  return is_algorithm_path(path) || path.find("include/kiln/frontend/") != std::string_view::npos ||
         path.find("include/c++/") != std::string_view::npos || path.starts_with("frontend/layouts/") ||
         path.starts_with("frontend/trace/");
}

}  // namespace kiln::ir
