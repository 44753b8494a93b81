#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Other programs. No shell is involved, so each argument arrives as it is.
namespace kiln::support {

// On the PATH, or else in one of the folders. A name with a slash is a path.
std::optional<std::filesystem::path> find_program(std::string_view name, const std::vector<std::string>& folders = {});

struct Finished {
  bool succeeded;
  std::string output;  // With its errors.
};

// Throws an `Error` if the program cannot be started.
Finished capture_program(const std::vector<std::string>& command, std::string_view input = {});

// The same, on this process's own standard streams. Gives whether it succeeded.
bool run_program(const std::vector<std::string>& command);

}  // namespace kiln::support
