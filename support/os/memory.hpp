#pragma once

#include <cstddef>
#include <cstdint>

namespace kiln::support {

// Throws `OutOfMemory` unless the heap can supply this much now. LLVM and most drivers do not survive a failed
// allocation, so kiln checks for an estimate of their needs before it calls them.
void require_memory(std::size_t bytes);

// Whether the address lies in any of this process's mappings.
bool is_mapped(std::uint64_t address);

// Gives the heap's free pages back to the system.
void trim_heap();

}  // namespace kiln::support
