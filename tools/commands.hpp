#pragma once

#include <kiln/codegen/target.hpp>

#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

// The subcommands. Only main.cpp knows the command line, since its parser is slow to compile.
namespace kiln::tools {

// Options that cannot go together. The command exits 2 for this, and 1 for any other exception.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Emit : std::uint8_t { source, binary, report, library };

struct CompileOptions {
  std::filesystem::path input;
  std::filesystem::path output;  // Empty for the standard output.
  std::string target;
  codegen::TargetOptions target_options;
  bool source_lines = false;
  Emit emit = Emit::source;
  bool assume_exclusive = false;
  bool assume_aligned = false;
  bool assume_small = false;
  bool assume_device_memory = false;
};

void run_compile(const CompileOptions& options);

struct OptOptions {
  std::filesystem::path input;
  std::filesystem::path output;  // Empty for the standard output.
  std::vector<std::string> passes;
  std::string target = "cuda";
  codegen::TargetOptions target_options;
  bool lists_passes = false;
};

void run_opt(const OptOptions& options);
void run_devices();
void run_cache_info();
void run_cache_clear();

}  // namespace kiln::tools
