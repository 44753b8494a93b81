#pragma once

#include <cstdlib>
#include <string>

namespace kiln::ir {

// Empty if the variable is not set.
inline std::string environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): kiln never changes the environment.
  return value != nullptr ? value : "";
}

}  // namespace kiln::ir
