// Compares the default device with the unoptimised interpreter on generated kernels, and shrinks those that differ.
#include <kiln/ir/text.hpp>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/fuzz/generate.hpp"
#include "tests/fuzz/shrink.hpp"
#include "tests/support/test_client.hpp"

namespace kiln::fuzz {
namespace {

constexpr u32 kKernelsPerClient = 100;  // A client keeps all that it has compiled.
constexpr u32 kMaxFailures = 5;

// The modulus shares no factor with those that choose a seed's kind of kernel and its grid.
bool is_unchecked(u32 seed) { return seed % 13 >= 9; }

ir::Function kernel_of(u32 seed, const DeviceProperties& device) {
  const ir::Function function = generate(seed, device);
  return is_unchecked(seed) ? without_needless_checks(function, device.plane_dim) : function;
}

int write_kernels(u32 first, u32 count, const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  const DeviceProperties device = open_test_client().properties();
  for (u32 seed = first; seed - first < count; ++seed)
    std::ofstream(folder / fmt::format("{}.kir", seed)) << ir::print(kernel_of(seed, device));
  return 0;
}

int replay(const std::string& path) {
  const std::string text = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  const std::string fault = difference(open_test_client(), ir::parse(text, path));
  fmt::print("{}\n", fault.empty() ? "No difference" : fault);
  return fault.empty() ? 0 : 1;
}

int search(u32 first, u32 count, const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  Client client = open_test_client();
  u32 done = 0;
  u32 failures = 0;
  for (; done < count && failures < kMaxFailures; ++done) {
    if (done % kKernelsPerClient == kKernelsPerClient - 1) client = open_test_client();
    const ir::Function function = kernel_of(first + done, client.properties());
    // Written first, so that a crash leaves it behind.
    const std::filesystem::path path = folder / fmt::format("{}-{}.kir", client.properties().name, first + done);
    std::ofstream(path) << ir::print(function);
    check_soundness(function, client.properties().plane_dim);
    if (difference(client, function).empty()) {
      std::filesystem::remove(path);
      continue;
    }
    ++failures;
    const ir::Function small = shrink(client, function);
    const std::string fault = difference(client, small);
    std::ofstream(path) << ir::print(small);
    fmt::print("{}: {}\n", path.string(), fault);
    std::fflush(stdout);
  }
  fmt::print("{} of {} kernels differ on {} ({}, planes of {})\n", failures, done, client.properties().name,
             client.properties().description, client.properties().plane_dim);
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace kiln::fuzz

int main(int argc, char** argv) try {
  kiln::u32 seed = 0;
  kiln::u32 count = 100;
  std::string folder = "fuzz-failures";
  std::string unrun;
  std::string kernel;
  CLI::App app("Compares the device that KILN_DEVICE names with the interpreter.");
  app.add_option("--seed", seed, "Of the first kernel");
  app.add_option("--count", count, "How many kernels");
  app.add_option("--failures", folder, "Where to write the kernels that differ");
  app.add_option("--write", unrun, "Runs nothing, and writes every kernel to this folder");
  app.add_option("kernel", kernel, "Runs one of those again")->check(CLI::ExistingFile);
  CLI11_PARSE(app, argc, argv);
  if (!unrun.empty()) return kiln::fuzz::write_kernels(seed, count, unrun);
  return kernel.empty() ? kiln::fuzz::search(seed, count, folder) : kiln::fuzz::replay(kernel);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
