// Compiles each `.kir` of a folder to a binary with one of the GPU compilers: every_route FOLDER TARGET ARCH...
// The kernels are dealt out to the architectures in turn. The share of a `-` is left to another compiler. With
// KILN_EVERY_ARCH set, each architecture gets them all.
#include <kiln/codegen/gpu_compiler.hpp>
#include <kiln/ir/text.hpp>
#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <span>
#include <sstream>
#include <vector>

#include "codegen/back_end.hpp"
#include "codegen/targets/hip/hiprtc.hpp"
#include "ir/pipeline.hpp"

namespace kiln::codegen {
namespace {

// HIPRTC takes longer over its own header than over a usual kernel, so it gets several at once.
constexpr int kHipBatch = 40;

void check_binary(const std::string& bytes) {
  if (!bytes.starts_with("\177ELF")) throw Error("no ELF file");
}

std::string set_apart(const std::string& source, const ir::Function& function, const std::string& path, int number) {
  return fmt::format(
      "#define kiln_{0} kernel_{1}\n#define kiln_{0}_interior interior_{1}\n"
      "namespace file_{1} {{\n#line 1 {2:?}\n{3}\n}}\n#undef kiln_{0}\n#undef kiln_{0}_interior\n",
      safe_name(function.name), number, path, source);
}

int compile_all(const std::vector<std::string>& paths, const std::string& back_end, const std::string& arch) {
  const bool is_batched = back_end == "hip";
  const Target target = find_target(back_end, {arch});
  // Of a vendor's architectures, one gets the code of a usual launch and the others that which assumes nothing.
  const bool is_usual = arch == "sm_90" || arch == "gfx942";
  const Specialisation specialisation{
      .buffers = {1024, {.exclusive = is_usual, .aligned = is_usual, .fine_grained = arch == "gfx1100"}},
      .large_buffers = !is_usual};
  const CompileOptions options{.specialisation = specialisation,
                               .stage = is_batched ? Stage::source : Stage::binary,
                               .wants_source = false,
                               .launch_finds_interior = is_usual};

  int compiled = 0;
  std::string batch;
  const auto finish_batch = [&] {
    if (!batch.empty()) check_binary(hip::run_hiprtc({"batch", batch, hip::required_options()}, arch));
    batch.clear();
  };
  for (const std::string& path : paths) {
    const std::string text = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
    const ir::Function function = ir::prepare(ir::parse(text, path));
    try {
      const Code code = compile(function, target, options);
      if (is_batched) {
        batch += set_apart(code.source, function, path, compiled);
      } else {
        check_binary(code.repr.bytes.value());
      }
    } catch (const Error& error) {
      // The suite launches one such kernel to see it refused.
      const bool has_partial_plane = function.cube_dim.units() % 2 != 0;
      if (has_partial_plane && std::string_view(error.what()).find("needs whole planes") != std::string::npos) continue;
      throw Error(fmt::format("{}: {}", path, error.what()));
    }
    if (++compiled % kHipBatch == 0) finish_batch();
  }
  finish_batch();
  return compiled;
}

std::vector<std::string> share_of(const std::string& folder, std::size_t share, std::size_t shares) {
  std::set<std::string> all;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".kir") all.insert(entry.path());
  }
  std::vector<std::string> own;
  for (std::size_t turn = 0; const std::string& path : all) {
    if (turn++ % shares == share || std::getenv("KILN_EVERY_ARCH") != nullptr) own.push_back(path);
  }
  return own;
}

}  // namespace
}  // namespace kiln::codegen

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::span archs = std::span(arguments).subspan(2);
  for (std::size_t index = 0; index < archs.size(); ++index) {
    if (archs[index] == "-") continue;
    const std::vector<std::string> paths = kiln::codegen::share_of(arguments[0], index, archs.size());
    const int compiled = kiln::codegen::compile_all(paths, arguments[1], archs[index]);
    fmt::print("{} compiled for {}\n", compiled, archs[index]);
    if (compiled == 0) return 1;
  }
} catch (const std::exception& error) {
  fmt::print("{}\n", error.what());
  return 1;
}
