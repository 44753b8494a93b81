#include "tests/metal/stand_in_device.hpp"

#include <kiln/targets/metal.hpp>
#include <kiln/targets/opencl.hpp>

#include <fmt/format.h>

#include <regex>
#include <sstream>

#include "runtime/client/client_state.hpp"
#include "runtime/devices/common/arguments.hpp"
#include "runtime/devices/common/host_device.hpp"
#include "tests/stand_in/grid.hpp"

namespace kiln::runtime {
namespace {

// C++ has no attributes that bind a parameter, so each becomes a default argument that the shim supplies.
std::string as_cpp(const std::string& source, const std::string& symbol) {
  static const std::regex input(R"( \[\[(\w+)(\(\d+\))?\]\])");
  static const std::regex shared_array(R"(^  threadgroup (\w+ \w+\[))");
  std::string text;
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line); text += line + '\n') {
    if (line == "#include <metal_stdlib>") line.clear();
    if (line.starts_with("  threadgroup ")) line = std::regex_replace(line, shared_array, "  static $1");
    if (line.find(" [[") != std::string::npos) line = std::regex_replace(line, input, " = inputs::$1$2");
  }
  return text + fmt::format("void entry(const void* bytes) {{ inputs::bytes = bytes; {}(); }}\n", symbol);
}

struct Pipeline final : DeviceKernel {
  Pipeline(std::string_view object, codegen::EntryPoint own) : program(object), entry(std::move(own)) {}

  stand_in::Program program;
  codegen::EntryPoint entry;
};

// The host computes floats more exactly than Metal promises to.
codegen::Target host_target() {
  codegen::Target target = codegen::find_target("msl");
  target.features.divides_exactly = target.features.keeps_subnormals = true;
  return target;
}

class MetalStandIn final : public HostDevice {
 public:
  MetalStandIn()
      : HostDevice({.name = "metal",
                    .description = "Metal's source, compiled for the host",
                    .compute_units = 1,
                    .max_buffer_bytes = support::HostMemory::capacity(),
                    .target = host_target()}) {}

  Compilation compile(const ir::Function& function, const Specialisation& specialisation) override {
    CompiledKernel<MetalCompiler> compiled = MetalCompiler().compile(function, specialisation);
    const codegen::EntryPoint& entry = compiled.repr.value();
    const stand_in::Compiled built =
        stand_in::compile_with_shim(as_cpp(compiled.source, entry.symbol), {"entry"}, KILN_METAL_SHIM, {});
    if (built.object.empty()) throw std::runtime_error(built.log + compiled.source);
    return {std::make_shared<Pipeline>(built.object, entry), std::move(compiled.source), MetalCompiler::kExtension, ""};
  }

  void launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) override {
    const auto& pipeline = static_cast<const Pipeline&>(*kernel);
    std::vector<std::byte> arguments(pipeline.entry.arguments.bytes);
    pack_arguments(pipeline.entry.arguments, dispatch, arguments.data());
    const auto address = std::bit_cast<std::array<char, sizeof(void*)>>(arguments.data());
    const CubeCount count = dispatch.cube_count;
    const CubeDim block = pipeline.entry.block;
    const std::scoped_lock turn(turn_);
    const std::string fault = stand_in::run_grid({.program = &pipeline.program,
                                                  .kernel = pipeline.program.kernel("entry"),
                                                  .grid = {count.x, count.y, count.z},
                                                  .block = {block.x, block.y, block.z},
                                                  .plane_dim = MetalCompiler::kPlaneDim,
                                                  .shared_bytes = 0,
                                                  .arguments = {address.begin(), address.end()}});
    if (!fault.empty()) throw std::runtime_error(fault);
  }

 private:
  std::mutex turn_;
};

}  // namespace

Client open_metal_stand_in() {
  return ClientAccess::of(std::make_shared<ClientState>(std::make_shared<MetalStandIn>(), ClientOptions{}));
}

}  // namespace kiln::runtime
