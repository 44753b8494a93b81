#pragma once

#include <filesystem>
#include <string>
#include <vector>

// The subcommands of `kiln package`.
namespace kiln::tools {

struct PackageCheckOptions {
  std::filesystem::path package;  // Its folder, or its manifest.
  bool no_sources = false;
  bool json = false;
  bool toml = false;
};

struct PackageBuildOptions {
  std::filesystem::path package;
  std::string backend;
  std::vector<std::string> dependencies;  // NAME=FOLDER.
  std::vector<std::string> archs;         // In place of the toolkit's own list.
  std::string python;
  std::string cuda_version;  // For a plan.
  unsigned jobs = 0;
  bool verbose = false;
};

struct PackageExportOptions {
  std::vector<std::filesystem::path> kernels;
  std::filesystem::path folder;
  std::string name;
  std::string license = "unknown";
  std::vector<std::string> backends;
  bool force = false;
};

void run_package_check(const PackageCheckOptions& options);
void run_package_plan(const PackageBuildOptions& options);
void run_package_build(const PackageBuildOptions& options);
void run_package_export(const PackageExportOptions& options);

}  // namespace kiln::tools
