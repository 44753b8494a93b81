// Writes generated kernels that need no extension into a folder, as WGSL for planes of 4.
#include <kiln/targets/wgsl.hpp>

#include <fmt/format.h>

#include <fstream>

#include "ir/pipeline.hpp"
#include "tests/fuzz/generate.hpp"

int main(int argc, char** argv) try {
  using namespace kiln;  // NOLINT(*-using-namespace)
  if (argc != 3) throw Error("usage: wgsl_samples FOLDER COUNT");
  const DeviceProperties device{.plane_dim = 4, .has_f64 = false, .has_64_bit_atomics = false, .has_fences = false};
  WgslCompiler::Options options{.features = {.float64 = false, .int64 = false}};
  for (u32 seed = 0, left = static_cast<u32>(std::stoul(argv[2])); left > 0; ++seed) {
    const ir::Function function = ir::prepare(fuzz::generate(seed, device));
    // Now and then all buffers share a binding, so that no load is uniform to WGSL.
    options.binding_of.assign(seed % 3 == 0 ? function.resources.size() : 0, 0);
    try {
      const std::string source = WgslCompiler(options).compile(function).source;
      std::ofstream(fmt::format("{}/{}.wgsl", argv[1], seed)) << source;
      --left;
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("this needs") == std::string_view::npos) throw;
    }
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
