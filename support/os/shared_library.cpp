#include "support/os/shared_library.hpp"

#include <kiln/support/error.hpp>
#include <kiln/support/float_mode.hpp>

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <clocale>
#include <filesystem>
#include <span>

#include "support/environment.hpp"

namespace kiln::support {
namespace {

// Calls `visit` for the program and then for each shared library, until it gives true.
template <class Visit>
void visit_loaded_files(Visit visit) {
  dl_iterate_phdr([](dl_phdr_info* file, std::size_t, void* own) { return (*static_cast<Visit*>(own))(*file) ? 1 : 0; },
                  &visit);
}

AddressRange range_of(const dl_phdr_info& file) {
  std::uintptr_t begin = UINTPTR_MAX;
  std::uintptr_t end = 0;
  for (const auto& segment : std::span(file.dlpi_phdr, file.dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    begin = std::min<std::uintptr_t>(begin, file.dlpi_addr + segment.p_vaddr);
    end = std::max<std::uintptr_t>(end, file.dlpi_addr + segment.p_vaddr + segment.p_memsz);
  }
  return {begin, end - begin};
}

}  // namespace

SharedLibrary::SharedLibrary(const char* variable, const std::vector<std::string>& names, Linking linking) {
  const DefaultFloatMode mode;  // A library that was built with -ffast-math changes the mode as it is loaded.
  const std::string chosen = environment(variable);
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

void* SharedLibrary::find_symbol(const char* name) const {
  void* symbol = dlsym(handle_, name);
  if (symbol == nullptr) throw Error(fmt::format("{} has no {}: it is too old", path_, name));
  return symbol;
}

void SharedLibrary::preload_sibling(const std::string& name) const {
  std::array<char, PATH_MAX> folder{};
  if (dlinfo(handle_, RTLD_DI_ORIGIN, folder.data()) == 0)
    dlopen(fmt::format("{}/{}", folder.data(), name).c_str(), RTLD_NOW | RTLD_LOCAL);
}

SharedLibrary SharedLibrary::helper(const std::vector<std::string>& names) const {
  Lmid_t scope = LM_ID_BASE;
  dlinfo(handle_, RTLD_DI_LMID, &scope);
  SharedLibrary found = *this;
  for (const std::string& name : names) {
    if (void* handle = dlmopen(scope, name.c_str(), RTLD_NOW | RTLD_NOLOAD)) {
      found.handle_ = handle;
      found.path_ = name;
      break;
    }
  }
  return found;
}

void SharedLibrary::enter_isolated() const {
  // This call sets up the thread's tables that `isalpha` reads.
  KILN_FIND(*this, uselocale)(LC_GLOBAL_LOCALE);
  *KILN_FIND(*this, environ) = environ;
}

std::string SharedLibrary::identity() const {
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

std::array<AddressRange, 2> permanent_code() {
  std::array<AddressRange, 2> ranges{};
  AddressRange& program = ranges[0];
  AddressRange& own = ranges[1];
  visit_loaded_files([&](const dl_phdr_info& file) {
    own = range_of(file);
    if (program.size == 0) program = own;
    return own.holds(reinterpret_cast<std::uintptr_t>(&range_of));
  });
  return ranges;
}

std::uint64_t count_library_loads() {
  std::uint64_t loads = 0;
  visit_loaded_files([&](const dl_phdr_info& file) {
    loads = file.dlpi_adds;
    return true;
  });
  return loads;
}

}  // namespace kiln::support
