#pragma once

#include <kiln/codegen/arguments.hpp>
#include <kiln/codegen/interior_search.hpp>
#include <kiln/ir/options.hpp>

#include <cstdint>
#include <string>

namespace kiln::codegen {

// How far a compile goes.
enum class Stage {
  source,    // Gives no binary, and needs nothing from the vendor.
  loadable,  // PTX, which a driver finishes for this GPU or any later one. Elsewhere it is the same as `binary`.
  binary,    // A cubin, a code object, an object file or a SPIR-V module.
};

// How to launch a kernel that takes its arguments as a C function does.
struct EntryPoint {
  std::string symbol;
  ArgumentLayout arguments;
  CubeDim block;  // The cube, or its units in one row.
  std::uint32_t dynamic_shared_bytes = 0;
  InteriorSearch interior{};  // Empty unless one of kiln's own devices has compiled the kernel.
};

}  // namespace kiln::codegen
