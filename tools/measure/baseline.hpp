#pragma once

#include <filesystem>
#include <vector>

#include "tools/measure/result.hpp"

// Results as JSON, and back. docs/measuring.md has the format.
namespace kiln::tools {

std::string json_of(std::span<const BenchResult> results);

class Baseline {
 public:
  // Throws an `Error` that names the file and what is wrong with it.
  explicit Baseline(const std::filesystem::path& path);

  // Gives each result that the baseline has its `before`. An entry serves one case at most.
  void match(std::span<BenchResult> results) const;

 private:
  struct Entry : Case {
    SavedTime time;
  };

  std::vector<Entry> entries_;
};

// Nothing without a `before`. A change counts if it is past both `threshold`, a share, and what the two spreads could
// explain.
std::optional<Comparison> compare_with_before(const BenchResult& result, double threshold);

}  // namespace kiln::tools
