#pragma once

#include <kiln/codegen/arguments.hpp>
#include <kiln/codegen/compiler.hpp>
#include <kiln/codegen/interior_search.hpp>
#include <kiln/ir/matrix.hpp>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kiln {
namespace codegen {

enum class GpuRoute : std::uint8_t { cuda, nvptx, hip, amdgpu };

constexpr bool is_nvidia(GpuRoute route) { return route == GpuRoute::cuda || route == GpuRoute::nvptx; }

// How far a compile goes.
enum class GpuStage : std::uint8_t {
  source,    // Gives no `repr`, and needs nothing from the vendor.
  loadable,  // PTX, which a driver finishes for this GPU or any later one; or a code object.
  binary,    // A cubin, or a code object.
};

inline constexpr std::uint32_t kMaxGpuArgumentBytes = 4096;

// What a HIP compiler must be given with kiln's source. Regions nest deeper than clang allows by default. Vectorising a
// loop gains next to nothing on a GPU, and LLVM 19 can crash on the masks that it makes.
inline std::vector<std::string> hip_options() { return {"-fbracket-depth=1024", "-fno-vectorize"}; }

struct GpuImage {
  std::string bytes;
  std::string symbol;
  ArgumentLayout arguments;
  CubeDim block;  // To launch it with: the cube, or its units in one row.
  std::uint32_t dynamic_shared_bytes = 0;
  Origin origin;
  InteriorSearch interior{};  // Only for a target whose `launch_finds_interior`.
};

struct GpuOptions {
  std::string arch{};  // Such as "sm_90" or "gfx1100". Empty for sm_80, or for gfx90a.
  GpuStage stage = GpuStage::binary;
  bool source_lines = false;  // Marks the source and the binary with the kernel's C++ lines.
};

struct GpuTarget {
  GpuRoute route;
  GpuOptions options;
  std::uint32_t plane_dim;
  std::uint64_t max_shared_bytes;
  bool needs_source = true;  // Assembly costs as much again as the code object.

  // Set by kiln's own devices. The kernel may then take more parameters than it declares.
  bool launch_finds_interior = false;
};

// Throws an `Error`, at the largest local array, if the architecture cannot address that many bytes for one unit.
void check_local_limit(const ir::Function& function, const GpuTarget& target);

// Throws an `Error`, with the choices, for an unknown architecture.
GpuTarget find_gpu_target(GpuRoute route, GpuOptions options);

std::vector<MatrixShape> matrix_shapes(const GpuTarget& target);

struct GpuCode {
  // How to launch what is compiled from the source.
  struct Entry {
    std::string symbol;
    CubeDim block;
    std::uint32_t dynamic_shared_bytes = 0;
  };

  std::string source;
  std::optional<GpuImage> image;
  std::uint64_t shared_bytes = 0;
  Entry entry;
};

GpuCode compile_for_gpu(const GpuTarget& target, const ir::Function& function, const Specialisation& specialisation);

struct GpuLanguage {
  std::string_view tag;
  std::string_view extension;
};

constexpr GpuLanguage language_of(GpuRoute route) {
  constexpr std::array<GpuLanguage, 4> kLanguages{{{"cuda", "cu"}, {"ptx", "ptx"}, {"hip", "hip"}, {"gcn", "s"}}};
  return kLanguages[static_cast<std::size_t>(route)];
}

template <GpuRoute kRoute>
class GpuCompiler {
 public:
  using Representation = GpuImage;
  using Options = GpuOptions;
  using Stage = GpuStage;
  static constexpr std::string_view kLanguage = language_of(kRoute).tag;
  static constexpr std::string_view kExtension = language_of(kRoute).extension;

  GpuCompiler() : GpuCompiler(Options{}) {}
  explicit GpuCompiler(Options options) : target_(find_gpu_target(kRoute, std::move(options))) {}

  // Throws an `Error`, with the vendor's message, if the vendor's compiler is needed and is missing or fails.
  [[nodiscard]] CompiledKernel<GpuCompiler> compile(const ir::Function& function,
                                                    const Specialisation& specialisation = {}) const;

 private:
  GpuTarget target_;
};

}  // namespace codegen

using CudaCompiler = codegen::GpuCompiler<codegen::GpuRoute::cuda>;      // CUDA C++, then NVRTC.
using NvptxCompiler = codegen::GpuCompiler<codegen::GpuRoute::nvptx>;    // PTX, by LLVM.
using HipCompiler = codegen::GpuCompiler<codegen::GpuRoute::hip>;        // HIP C++, then HIPRTC.
using AmdgpuCompiler = codegen::GpuCompiler<codegen::GpuRoute::amdgpu>;  // GCN, by LLVM.

}  // namespace kiln
