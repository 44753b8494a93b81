#include "support/os/shared_library.hpp"
#include "support/environment.hpp"
#include <kiln/support/error.hpp>
#include <kiln/support/float_mode.hpp>

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <array>
#include <climits>
#include <filesystem>

namespace kiln::codegen {
namespace {

std::vector<std::string> folders_in(std::initializer_list<std::string> roots, const std::string& inside) {
  std::vector<std::string> folders;
  for (const std::string& root : roots) {
    if (!root.empty()) folders.push_back(fmt::format("{}/{}", root, inside));
  }
  return folders;
}

}  // namespace

Library::Library(const char* variable, const std::vector<std::string>& names, Linking linking) {
  const ir::DefaultFloatMode mode;  // A library that was built with -ffast-math changes the mode as it is loaded.
  const std::string chosen = ir::environment(variable);
  std::string problem;
  for (const std::string& name : chosen.empty() ? names : std::vector{chosen}) {
    path_ = name;
    handle_ = linking == Linking::shared ? dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)
                                         : dlmopen(LM_ID_NEWLM, name.c_str(), RTLD_NOW);
    if (handle_ != nullptr) return;
    if (problem.empty()) problem = dlerror();
  }
  throw Error(fmt::format("{} ({} can give its path)", problem, variable));
}

void* Library::find_symbol(const char* name) const {
  void* symbol = dlsym(handle_, name);
  if (symbol == nullptr) throw Error(fmt::format("{} has no {}: it is too old", path_, name));
  return symbol;
}

void Library::preload_sibling(const std::string& name) const {
  std::array<char, PATH_MAX> folder{};
  if (dlinfo(handle_, RTLD_DI_ORIGIN, folder.data()) == 0)
    dlopen(fmt::format("{}/{}", folder.data(), name).c_str(), RTLD_NOW | RTLD_LOCAL);
}

Library Library::helper(const std::vector<std::string>& names) const {
  Lmid_t scope = LM_ID_BASE;
  dlinfo(handle_, RTLD_DI_LMID, &scope);
  Library found = *this;
  for (const std::string& name : names) {
    if (void* handle = dlmopen(scope, name.c_str(), RTLD_NOW | RTLD_NOLOAD)) {
      found.handle_ = handle;
      found.path_ = name;
      break;
    }
  }
  return found;
}

std::string Library::identity() const {
  const link_map* map = nullptr;
  return file_identity(dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : path_);
}

std::string file_identity(const std::string& path) {
  std::error_code missing;
  const std::filesystem::path real = std::filesystem::canonical(path, missing);
  return fmt::format("{} {} {}", real.filename().string(), std::filesystem::file_size(real, missing),
                     std::filesystem::last_write_time(real, missing).time_since_epoch().count());
}

std::vector<std::string> library_paths(const std::vector<std::string>& names, const std::vector<std::string>& folders) {
  std::vector<std::string> paths;
  for (const std::string& name : names) {
    paths.push_back(name);
    for (const std::string& folder : folders) paths.push_back(fmt::format("{}/{}", folder, name));
  }
  return paths;
}

std::vector<std::string> cuda_folders(const std::string& inside) {
  return folders_in({ir::environment("CUDA_HOME"), ir::environment("CUDA_PATH"), KILN_CUDA_ROOT, "/usr/local/cuda"},
                    inside);
}

std::vector<std::string> rocm_folders(const std::string& inside) {
  return folders_in({ir::environment("ROCM_PATH"), "/opt/rocm", KILN_ROCM_ROOT}, inside);
}

}  // namespace kiln::codegen
