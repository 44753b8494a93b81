#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace kiln::tools {

struct ExplainOptions {
  std::filesystem::path input;
  std::filesystem::path page;        // Empty for none.
  std::vector<std::string> targets;  // Empty for all that this build has.
  std::vector<std::string> archs;
  std::vector<std::filesystem::path> source_folders;
  double seconds = 1;
  bool estimates = false;
  bool keeps_trivial = false;
  bool overlapping = false;
  bool unaligned = false;
  bool large = false;
};

void run_explain(const ExplainOptions& options);

}  // namespace kiln::tools
