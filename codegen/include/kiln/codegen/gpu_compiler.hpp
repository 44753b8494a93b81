#pragma once

#include <kiln/codegen/compiler.hpp>
#include <kiln/codegen/entry_point.hpp>
#include <kiln/codegen/target.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace kiln::codegen {

// What a driver of NVIDIA's or AMD's loads, and how to launch it.
struct GpuImage : EntryPoint {
  std::string bytes;
  Origin origin;
};

struct GpuOptions {
  std::string arch{};  // Such as "sm_90" or "gfx1100". Empty for sm_80, or for gfx90a.
  Stage stage = Stage::binary;
  bool source_lines = false;  // Marks the source and the binary with the kernel's C++ lines.
};

struct GpuCode {
  std::string source;
  std::optional<GpuImage> image;  // Nothing at `Stage::source`.
  std::uint64_t shared_bytes = 0;
};

GpuCode compile_gpu_image(const ir::Function& function, const Target& target, const GpuOptions& options,
                          const Specialisation& specialisation);

// The public compiler of a back end whose binaries are `GpuImage`s. `Names` has its `kName`, `kLanguage` and
// `kExtension`.
template <class Names>
class GpuCompiler : public Names {
 public:
  using Representation = GpuImage;
  using Options = GpuOptions;
  using Stage = codegen::Stage;

  GpuCompiler() : GpuCompiler(Options{}) {}
  // Throws an `Error`, with the choices, for an unknown architecture.
  explicit GpuCompiler(Options options)
      : target_(find_target(Names::kName, {.arch = options.arch})), options_(std::move(options)) {}

  // Throws an `Error`, with the vendor's message, if the vendor's compiler is needed and is missing or fails.
  [[nodiscard]] CompiledKernel<GpuCompiler> compile(const ir::Function& function,
                                                    const Specialisation& specialisation = {}) const {
    GpuCode code = compile_gpu_image(function, target_, options_, specialisation);
    return publish<GpuCompiler>(std::move(code.source), std::move(code.image), code.shared_bytes, function,
                                specialisation);
  }

 private:
  Target target_;
  Options options_;
};

}  // namespace kiln::codegen
