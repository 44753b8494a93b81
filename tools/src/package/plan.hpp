#pragma once

#include <set>

#include "package/environment.hpp"

namespace kiln::tools {

// One run of a program.
struct Step {
  enum class Kind : std::uint8_t { compile, other };

  Kind kind;
  std::string description;
  Strings command;
  Strings inputs;  // A compile's first is its source. It also writes `output`.d, which lists the headers.
  std::string output;
};

// How a package becomes one back end's library.
struct Plan {
  std::string ops_name;          // Of the library, and of its operations' namespace.
  std::filesystem::path folder;  // For the objects.
  std::vector<Step> steps;       // The last links the library. There are none for `torch-noarch`.
  std::set<std::string> archs;   // All that it has GPU code for.
  Files generated;               // Headers that the steps need, within `folder`.
  Strings notes;                 // Kernels that are left out, and why.
  Strings obstacles;             // What keeps it from being run here.
};

// Throws an `Error` if the manifest rules out this version of the toolkit or the framework.
Plan make_plan(const Package& package, const Environment& environment, const Strings& archs);

// The stable ABI's version that a package is built against for this back end, if any.
std::optional<package::Version> stable_abi_of(const package::Manifest& manifest, Backend backend);

}  // namespace kiln::tools
