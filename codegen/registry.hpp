#pragma once

#include <span>
#include <string_view>

#include "codegen/back_end.hpp"

namespace kiln::codegen {

struct RegisteredBackEnd {
  std::string_view name;
  const BackEnd* back_end;  // Null if this build leaves it out.
  std::string_view needs;   // What a build must then be given.
};

// Every folder of codegen/targets/, in the order of the project's CMakeLists.txt.
std::span<const RegisteredBackEnd> back_ends();

// Throws an `Error` unless this build has a back end of that name.
const BackEnd& find_back_end(std::string_view name);

// Whether an architecture of that name would be this back end's. A name that no GPU's could be is a CPU's.
bool takes_arch(const BackEnd& back_end, std::string_view arch);

}  // namespace kiln::codegen
