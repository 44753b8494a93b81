#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// The local arrays of one unit.
struct Locals {
  std::uint64_t bytes = 0;
  const Resource* largest = nullptr;  // Null if there is none.
};

inline Locals measure_locals(const Function& function) {
  Locals locals;
  for (const Resource& resource : function.resources) {
    if (resource.space != Space::local) continue;
    locals.bytes += resource.bytes();
    if (locals.largest == nullptr || resource.bytes() > locals.largest->bytes()) locals.largest = &resource;
  }
  return locals;
}

}  // namespace kiln::ir
