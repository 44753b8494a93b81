#pragma once

#include <cstdint>
#include <vector>

namespace kiln {
namespace ir {
struct Function;
}

namespace codegen {

// How a GPU kernel is given its arguments: as one block of bytes, with each field aligned to its size.
struct ArgumentLayout {
  enum class Kind {
    address,  // Of a buffer.
    length,   // Of a buffer, in elements (lines, for an array of lines).
    value,    // Of a scalar or an extent.
  };

  struct Field {
    Kind kind;
    std::uint32_t parameter;  // Counts the function's parameters.
    std::uint32_t resource;   // Counts its resources.
    std::uint32_t offset;
    std::uint32_t bytes;
    bool reads = false;  // For an address, what the kernel does there.
    bool writes = false;
  };

  std::vector<Field> fields;
  std::uint32_t bytes = 0;
};

enum class Packing {
  signature,  // Every parameter in order, as a C function would take them.
  compact,    // Only what the function uses, in fields of at least 4 bytes.
};

// Lengths take 8 bytes with `large_buffers`, and otherwise 4.
ArgumentLayout lay_out_arguments(const ir::Function& function, Packing packing, bool large_buffers);

}  // namespace codegen
}  // namespace kiln
