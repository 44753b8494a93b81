#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kiln::codegen {

// The instructions from `start` up to `end` in this process, and the C++ line that they came from.
struct LineRange {
  std::uintptr_t start;
  std::uintptr_t end;
  std::string file;
  std::uint32_t line;  // 0 for code that has none.
};

// LLVM gives no line to an instruction that it moves to another block. After this call, it keeps the earlier of the two
// lines, which is usually the instruction's own. The setting holds for the whole process, and an older LLVM lacks it.
void keep_lines_of_moved_code();

// Reads the DWARF line table of an object whose function `symbol` has been loaded at `address`.
std::vector<LineRange> read_line_table(const std::vector<char>& object, const std::string& symbol,
                                       std::uintptr_t address);

}  // namespace kiln::codegen
