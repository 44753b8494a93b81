#pragma once

#include <string_view>

namespace kiln::package {

// Why the text is no git URL, or nothing if it is one. `kernels` reads these URLs again from a build's `metadata.json`,
// by the WHATWG's standard, and refuses to load a build with one that it cannot parse. So the rules here are the same.
std::string_view fault_in_git_url(std::string_view text);

}  // namespace kiln::package
