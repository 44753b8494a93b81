// Turns recorded launches into what SentryWard reads: ptx_launches FOLDER RECORDING...
// Each recording gives a `.ptx` file for each NVIDIA route, and beside it a `.json` file with the grid and the
// arguments.
#include <kiln/codegen/gpu_compiler.hpp>
#include <kiln/targets.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>

#include "runtime/observe/saved_launch.hpp"
#include "support/files.hpp"

namespace kiln {
namespace {

using nlohmann::json;
using runtime::SavedLaunch;
using Kind = codegen::ArgumentLayout::Kind;

// SentryWard follows every unit of the grid. Two cubes along an axis are enough to show a race between neighbours.
u32 shortened(u32 cubes) { return std::min(cubes, 2U); }

json describe_number(u32 position, const codegen::ArgumentLayout::Field& field, const SavedLaunch& launch) {
  const ir::Type type = launch.parameters().at(field.parameter)->type;
  const u64 bits = launch.arguments.at(field.parameter).value;
  if (field.kind == Kind::value && type == ir::Type{ir::Scalar::f32})
    return {{"parameter", position}, {"type", "f32"}, {"value", std::bit_cast<f32>(static_cast<u32>(bits))}};
  // A recording counts a buffer's scalars, and a kernel takes the number of its lines.
  const u64 value = field.kind == Kind::length ? bits / type.lanes : bits;
  return {{"parameter", position}, {"type", fmt::format("u{}", 8 * field.bytes)}, {"value", value}};
}

json describe(const SavedLaunch& launch, const codegen::GpuImage& image) {
  json pointers = json::array();
  json numbers = json::array();
  for (u32 position = 0; const codegen::ArgumentLayout::Field& field : image.arguments.fields) {
    if (field.kind == Kind::address) {
      const SavedLaunch::Argument& argument = launch.arguments.at(field.parameter);
      // SentryWard takes each pointer for the start of an object. Buffers that start at the same place share one.
      const std::string object = fmt::format("block{}_at{}", argument.block, argument.offset);
      pointers.push_back({{"parameter", position++}, {"type", "pointer"}, {"space", "global"}, {"object", object}});
    } else {
      numbers.push_back(describe_number(position++, field, launch));
    }
  }
  const CubeCount& count = launch.cube_count;
  return {{"schema", "spverify.kernel-input/v1"},
          {"entry", image.symbol},
          {"launch",
           {{"grid_dim", {shortened(count.x), shortened(count.y), shortened(count.z)}},
            {"block_dim", {image.block.x, image.block.y, image.block.z}},
            {"dynamic_shared_bytes", image.dynamic_shared_bytes}}},
          {"declarations", pointers},
          {"arguments", numbers}};
}

template <class C>
void write_launch(const SavedLaunch& launch, const std::string& stem) {
  const C compiler({.arch = "sm_90", .stage = C::Stage::loadable});
  const codegen::GpuImage image = compiler.compile(*launch.function, launch.specialisation()).repr.value();
  support::write_file(stem + ".ptx", image.bytes);
  support::write_file(stem + ".json", describe(launch, image).dump());
}

}  // namespace
}  // namespace kiln

int main(int argc, char** argv) try {
  const std::vector<std::filesystem::path> paths(argv + 1, argv + argc);
  for (const std::filesystem::path& recording : std::span(paths).subspan(1)) {
    const auto launch = kiln::runtime::SavedLaunch::load(recording);
    const std::string stem = paths[0] / recording.stem();
    kiln::write_launch<kiln::CudaCompiler>(launch, stem + ".nvrtc");
    kiln::write_launch<kiln::NvptxCompiler>(launch, stem + ".llvm");
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
