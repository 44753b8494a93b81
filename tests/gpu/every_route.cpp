// Compiles each `.kir` of a folder to a binary with one of the GPU compilers: every_route FOLDER TARGET ARCH
#include <kiln/codegen/gpu_compilers.hpp>
#include <kiln/ir/error.hpp>
#include <kiln/ir/pipeline.hpp>
#include <kiln/ir/text.hpp>

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

int main(int argc, char** argv) try {
  using kiln::codegen::GpuRoute;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::map<std::string, GpuRoute> routes{
      {"cuda", GpuRoute::cuda}, {"nvptx", GpuRoute::nvptx}, {"hip", GpuRoute::hip}, {"amdgpu", GpuRoute::amdgpu}};
  const kiln::codegen::GpuTarget target = find_gpu_target(routes.at(arguments.at(1)), {.arch = arguments.at(2)});
  // Of a vendor's architectures, one gets the code of a usual launch and the others that which assumes nothing.
  const bool is_usual = target.options.arch == "sm_90" || target.options.arch == "gfx942";
  const kiln::Specialisation specialisation{.buffers = {1024, {is_usual, is_usual}}, .large_buffers = !is_usual};

  int compiled = 0;
  int failed = 0;
  for (const auto& entry : std::filesystem::directory_iterator(arguments.at(0))) {
    if (entry.path().extension() != ".kir") continue;
    const std::string path = entry.path();
    const std::string text = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
    const kiln::ir::Function function = kiln::ir::prepare(kiln::ir::parse(text, path));
    try {
      if (!compile_for_gpu(target, function, specialisation).image.value().bytes.starts_with("\177ELF"))
        throw kiln::Error("no ELF file");
      ++compiled;
    } catch (const kiln::Error& error) {
      fmt::print("{}: {}\n", path, error.what());
      ++failed;
    }
  }
  fmt::print("{} compiled, {} failed\n", compiled, failed);
  return compiled > 0 && failed == 0 ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print("{}\n", error.what());
  return 1;
}
