#include "runtime/devices/opencl/own_clang.hpp"

#include "support/environment.hpp"

#include <dlfcn.h>
#include <gnu/lib-names.h>

#include <filesystem>
#include <fstream>

namespace kiln::runtime::opencl {
namespace {

namespace fs = std::filesystem;

bool has_llvm() { return dlsym(RTLD_DEFAULT, "LLVMContextCreate") != nullptr; }

// A library that prefers its own symbols would go past a sanitizer's allocator, or any other in place of the usual.
bool has_usual_allocator() {
  return dlsym(RTLD_DEFAULT, "malloc") == dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), "malloc");
}

bool has_own_clang(const fs::path& library) {
  const std::string name = library.filename();
  return name.starts_with("libpocl") || name.starts_with("libRusticlOpenCL") || name.starts_with("libMesaOpenCL");
}

fs::path file_with(const void* address) {
  Dl_info file{};
  return dladdr(address, &file) != 0 ? file.dli_fname : "";
}

// The runtime itself must not prefer its own symbols: it would miss the program's copies of the C++ library's objects.
void load_clang_of(const fs::path& runtime) {
  std::ifstream file(runtime, std::ios::binary);
  for (std::string name; std::getline(file, name, '\0');) {
    if (!name.starts_with("libclang-cpp.so")) continue;
    for (const fs::path& path : {runtime.parent_path() / name, fs::path(name)}) {
      if (dlopen(path.c_str(), RTLD_NOW | RTLD_DEEPBIND) != nullptr) return;
    }
  }
}

// An `.icd` file has one line, the name of a library.
void load_clang_for(const fs::path& entry, const fs::path& libraries) {
  std::string library = entry;
  if (entry.extension() == ".icd") std::getline(std::ifstream(entry) >> std::ws, library);
  library.erase(library.find_last_not_of(" \t\r") + 1);
  if (has_own_clang(library)) load_clang_of(libraries / library);
}

}  // namespace

void preload_runtimes_clang(const void* in_loader) {
  if (!has_llvm() || !has_usual_allocator()) return;
  const fs::path chosen = ir::environment("OCL_ICD_VENDORS");
  const fs::path libraries = file_with(in_loader).parent_path();
  const fs::path beside_loader = libraries / "../etc/OpenCL/vendors";
  std::error_code missing;
  const fs::path usual = fs::is_directory(beside_loader, missing) ? beside_loader : "/etc/OpenCL/vendors";
  // The variable names a folder, an `.icd` file or a library.
  load_clang_for(chosen.extension() == ".icd" && !chosen.has_parent_path() ? usual / chosen : chosen, libraries);
  for (const fs::directory_entry& list : fs::directory_iterator(chosen.empty() ? usual : chosen, missing))
    load_clang_for(list, libraries);
}

bool clashes_with_llvm(const void* in_runtime) {
  return has_llvm() && !has_usual_allocator() && has_own_clang(file_with(in_runtime));
}

}  // namespace kiln::runtime::opencl
