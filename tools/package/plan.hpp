#pragma once

#include <set>

#include "tools/package/environment.hpp"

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
  std::vector<Step> steps;       // The last links the library. A package that is only Python has none.
  std::set<std::string> archs;   // All that it has GPU code for.
  bool links_torch = false;
  Files generated;    // Headers that the steps need, within `folder`.
  Strings notes;      // What is left out, and why.
  Strings obstacles;  // What keeps it from being run here.
};

// Throws an `Error` for a source that the back end has no compiler for.
Plan make_plan(const Package& package, const Environment& environment);

}  // namespace kiln::tools
