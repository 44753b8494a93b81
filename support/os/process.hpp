#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>

// Small facts about this process and its machine.
namespace kiln::support {

std::uint32_t process_id();

// Such as "x86_64".
std::string machine_name();

bool is_terminal(std::FILE* stream);

// Whether this user may write to the file or the folder. If not, `errno` says why.
bool may_write_to(const std::filesystem::path& path);

// Whether a file may grow to this size. Writing past the process's limit is a fatal signal.
bool is_within_file_size_limit(std::uint64_t bytes);

// The next two change the whole process, so only the `kiln` command calls them.

// Makes a write past that limit fail like any other.
void ignore_file_size_signal();

// Does nothing if the variable is set already.
void set_default_variable(const char* variable, const char* value);

}  // namespace kiln::support
