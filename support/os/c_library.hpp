#pragma once

#include <dlfcn.h>

namespace kiln::support {

// The function that one of kiln's own stands in front of. In a C program, the C library comes before kiln's in the
// loader's order, so nothing follows kiln's, and the first of that name is the right one.
template <class Function>
Function* hidden_c_function(const char* name) {
  void* next = dlsym(RTLD_NEXT, name);
  return reinterpret_cast<Function*>(next != nullptr ? next : dlsym(RTLD_DEFAULT, name));
}

}  // namespace kiln::support
