#pragma once

#include "tools/package/package.hpp"
#include "tools/package/subcommands.hpp"

namespace kiln::tools {

// `torch` or `tvm_ffi`, as Python has it.
struct PythonPackage {
  std::filesystem::path folder;
  std::filesystem::path include;
  package::Version version;
};

// What this machine has for building a package. A plan can be made whatever is missing, but a version
// that the manifest rules out throws an `Error`.
struct Environment {
  Environment(const Package& package, Backend chosen, const PackageBuildOptions& options);

  Backend backend;
  Strings cxx;                    // CXX may be a command, such as "ccache g++".
  std::string vendor_compiler;    // nvcc, hipcc, icpx or xcrun.
  std::filesystem::path toolkit;  // Empty if it was not found.
  package::Version toolkit_version;
  std::vector<package::Capability> capabilities;  // What the toolkit builds for, or what --arch gives.
  Strings rocm_archs;

  std::string python;
  std::string python_include;
  std::optional<PythonPackage> torch;
  std::optional<PythonPackage> tvm_ffi;
  bool has_cxx11_abi = true;

  std::map<package::Dependency, std::filesystem::path> dependencies;

  Strings missing;  // Each is a whole message.
};

}  // namespace kiln::tools
