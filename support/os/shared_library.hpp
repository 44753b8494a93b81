#pragma once

#include <cstdint>
#include <string>
#include <vector>

// A function's symbol, once the vendor's macros have chosen its version.
#define KILN_SYMBOL(function) KILN_SYMBOL_TEXT(function)
#define KILN_SYMBOL_TEXT(function) #function

// A function of a `Library`, with the type that the vendor's header gives it.
#define KILN_FIND(library, function) (library).find<decltype(function)>(KILN_SYMBOL(function))

namespace kiln::codegen {

// A vendor's shared library, opened at run time so that a program starts on machines that lack it. It is never closed:
// drivers leave threads and exit handlers behind.
class Library {
 public:
  enum class Linking : std::uint8_t {
    shared,
    isolated,  // It gets its own copies of the libraries that it needs, down to the C library.
  };

  // Opens what `variable` names if that is set, or else the first of `names` that opens. Throws an `Error` if none
  // does.
  Library(const char* variable, const std::vector<std::string>& names, Linking linking = Linking::shared);

  // Throws an `Error` if there is no such symbol.
  template <class Function>
  [[nodiscard]] Function* find(const char* name) const {
    return reinterpret_cast<Function*>(find_symbol(name));
  }

  // Loads a file of this library's folder, if it is there, so that the library finds it by its bare name.
  void preload_sibling(const std::string& name) const;

  // The first of `names` that this library has itself opened, or else this library.
  [[nodiscard]] Library helper(const std::vector<std::string>& names) const;

  // Its `file_identity`. Vendors' version numbers leave out patch releases.
  [[nodiscard]] std::string identity() const;

 private:
  [[nodiscard]] void* find_symbol(const char* name) const;

  void* handle_ = nullptr;
  std::string path_;
};

// Text that changes when the file is replaced: its real name, size and time.
std::string file_identity(const std::string& path);

// Each name by itself, for the loader to look for, and then in each folder.
std::vector<std::string> library_paths(const std::vector<std::string>& names, const std::vector<std::string>& folders);

// Where CUDA toolkits and ROCm installations may be: where the environment says, where this build found one, and the
// usual place.
std::vector<std::string> cuda_folders(const std::string& inside);
std::vector<std::string> rocm_folders(const std::string& inside);

}  // namespace kiln::codegen
