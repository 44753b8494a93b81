#pragma once

#include <kiln/codegen/gpu_compilers.hpp>
#include <kiln/ir/analysis/shared_layout.hpp>
#include <kiln/ir/expansions/math.hpp>
#include <kiln/ir/function.hpp>

#include <optional>

#include "gpu/matrix_units.hpp"

namespace kiln::codegen {

class Transcript;

// What an emitter leaves to the passes.
struct GpuNeeds {
  bool math_expansions = false;
  bool fusion = false;  // Nothing later will turn a * b + c into an fma.
};

// A function as NVIDIA's and AMD's GPUs want it, and all that is decided about it before an emitter starts. Lines are
// only loaded and stored, the only plane operations are ballots, shuffles and `plane_mma`, and no arithmetic is
// undefined.
struct GpuKernel {
  struct Array {
    bool is_used = false;
    bool is_written = false;
    bool is_restricted = false;  // Nothing else reaches it while a unit runs.
    std::uint32_t alignment = 1;
  };

  GpuKernel(const GpuTarget& chosen, const ir::Function& prepared, const Specialisation& specialisation, GpuNeeds needs,
            Transcript* notes);

  // The lanes of the last plane, or nothing if it is whole.
  [[nodiscard]] std::optional<std::uint64_t> partial_plane_mask() const;

  const GpuTarget& target;
  Transcript* transcript;  // Null unless the kernel is being explained.
  ir::Function function;
  std::vector<MatrixUnit> matrix_units;
  std::string symbol;
  ArgumentLayout arguments;
  ir::ResourceTable<Array> arrays;
  std::optional<ir::SharedLayout> dynamic_shared;  // Nothing if each shared array is declared by itself.
  std::uint64_t shared_bytes = 0;
};

}  // namespace kiln::codegen
