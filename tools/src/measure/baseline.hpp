#pragma once

#include <filesystem>
#include <vector>

#include "measure/result.hpp"

// Results as JSON, and back. docs/measuring.md has the format.
namespace kiln::tools {

std::string json_of(std::span<const BenchResult> results);

class Baseline {
 public:
  // Throws an `Error` that names the file and what is wrong with it.
  explicit Baseline(const std::filesystem::path& path);

  [[nodiscard]] bool has(const Case& wanted) const { return find(wanted) != nullptr; }

  // A change counts if it is past both `threshold`, a share, and what the two spreads could explain.
  [[nodiscard]] std::optional<Comparison> compare(const BenchResult& result, double threshold) const;

 private:
  struct Entry : Case {
    std::string hardware;
    Seconds median;
    Seconds spread;
  };

  [[nodiscard]] const Entry* find(const Case& wanted) const;

  std::vector<Entry> entries_;
};

}  // namespace kiln::tools
