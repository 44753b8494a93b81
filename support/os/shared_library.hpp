#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

// A function's symbol, once the vendor's macros have chosen its version.
#define KILN_SYMBOL(function) KILN_SYMBOL_TEXT(function)
#define KILN_SYMBOL_TEXT(function) #function

// A function of a `SharedLibrary`, with the type that the vendor's header gives it.
#define KILN_FIND(library, function) (library).find<decltype(function)>(KILN_SYMBOL(function))

namespace kiln::support {

// A vendor's shared library, opened at run time so that a program starts on machines that lack it. It is never closed:
// drivers leave threads and exit handlers behind.
class SharedLibrary {
 public:
  enum class Linking : std::uint8_t {
    shared,
    isolated,  // It gets its own copies of the libraries that it needs, down to the C library.
  };

  // Opens what `variable` names if that is set, or else the first of `names` that opens. Throws an `Error` if none
  // does.
  SharedLibrary(const char* variable, const std::vector<std::string>& names, Linking linking = Linking::shared);

  // Throws an `Error` if there is no such symbol.
  template <class Function>
  [[nodiscard]] Function* find(const char* name) const {
    return reinterpret_cast<Function*>(find_symbol(name));
  }

  // Loads a file of this library's folder, if it is there, so that the library finds it by its bare name.
  void preload_sibling(const std::string& name) const;

  // The first of `names` that this library has itself opened, or else this library.
  [[nodiscard]] SharedLibrary helper(const std::vector<std::string>& names) const;

  // Call this before each use of an isolated library. Its own C library has not met the calling thread, and has its own
  // pointer to the environment, which `setenv` may have moved.
  void enter_isolated() const;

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

struct AddressRange {
  std::uintptr_t begin = 0;
  std::uintptr_t size = 0;

  [[nodiscard]] bool holds(std::uintptr_t address) const { return address - begin < size; }
};

// Where the program and kiln itself are loaded. Any other library may be unloaded, and its addresses used again.
std::array<AddressRange, 2> permanent_code();

// How many libraries the process has loaded so far.
std::uint64_t count_library_loads();

}  // namespace kiln::support
