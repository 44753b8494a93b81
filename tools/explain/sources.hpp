#pragma once

#include <kiln/ir/function.hpp>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace kiln::tools {

// What can be shown of one of the files that a kernel was traced from.
struct SourceFile {
  std::string path;  // As the kernel names it.
  bool is_library = false;
  std::string problem;  // Why it is missing or may be wrong; or empty.
  // By number: those of the functions that the kernel's lines are in. A line that could not be read is empty.
  std::map<std::uint32_t, std::string> lines;
};

struct SourceSearch {
  std::filesystem::path input;  // The file that the kernel was read from.
  std::vector<std::filesystem::path> folders;
};

// Makes the `.kir` itself the source of a kernel that names no C++ line.
void trace_to_text_if_handwritten(ir::Function& function);

// Gives each operation that was traced in kiln's files, or in the standard library's, a line of the user's. In the
// user's kernel, that is the last line before it. The tracer does better where the library names its `CallSite`, so
// this serves the rest, and files from an older kiln. In a kernel of the library's, it is the first line of the
// function that the user passed in. A kernel with no line of the user's stays as it is.
void trace_library_to_callers(ir::Function& function);

// Throws a `UsageError` if the output is in a place where one of the function's files may be.
void refuse_to_replace_sources(std::string_view option, const std::filesystem::path& output,
                               const ir::Function& function, const SourceSearch& search);

// One for each of the function's files.
std::vector<SourceFile> read_sources(const ir::Function& function, const SourceSearch& search);

}  // namespace kiln::tools
