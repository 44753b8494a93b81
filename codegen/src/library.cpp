#include <kiln/codegen/library.hpp>
#include <kiln/ir/error.hpp>

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>

namespace kiln::codegen {

Library::Library(const char* variable, const std::vector<std::string>& names) {
  const char* chosen = std::getenv(variable);
  std::string problem;
  for (const std::string& name : chosen != nullptr && *chosen != '\0' ? std::vector<std::string>{chosen} : names) {
    path_ = name;
    handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    if (problem.empty()) problem = dlerror();
  }
  throw Error(fmt::format("{} ({} can give its path)", problem, variable));
}

void* Library::find(const char* name) const {
  void* symbol = dlsym(handle_, name);
  if (symbol == nullptr) throw Error(fmt::format("{} has no {}: it is too old", path_, name));
  return symbol;
}

}  // namespace kiln::codegen
