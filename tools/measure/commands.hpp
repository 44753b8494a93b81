#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// The subcommands that take recordings. An empty path or device was not given.
namespace kiln::tools {

struct RunOptions {
  std::filesystem::path input;
  std::filesystem::path output;
  std::string device;
  std::string reference;
  std::optional<double> tolerance;
};

struct BenchOptions {
  std::vector<std::string> inputs;
  std::vector<std::string> devices;
  double seconds = 1;
  bool cold = false;
  bool reset = false;
  bool json = false;
  std::filesystem::path chart;
  std::filesystem::path save;
  std::filesystem::path baseline;
  double threshold_percent = 5;
};

void run_replay(const RunOptions& options);
void run_bench(const BenchOptions& options);

}  // namespace kiln::tools
