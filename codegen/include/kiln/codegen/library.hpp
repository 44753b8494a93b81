#pragma once

#include <string>
#include <vector>

namespace kiln::codegen {

// A vendor's shared library, opened at run time so that a program starts on machines that lack it. It is never closed:
// drivers leave threads and exit handlers behind.
class Library {
 public:
  // Opens what `variable` names if that is set, or else the first of `names` that opens. Throws an `Error` if none
  // does.
  Library(const char* variable, const std::vector<std::string>& names);

  // Throws an `Error` if there is no such symbol.
  template <class Function>
  void load(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(find(name));
  }

 private:
  [[nodiscard]] void* find(const char* name) const;

  void* handle_ = nullptr;
  std::string path_;
};

}  // namespace kiln::codegen
