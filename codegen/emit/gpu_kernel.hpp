#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "codegen/legalise.hpp"
#include "ir/analysis/shared_layout.hpp"

namespace kiln::codegen {

// A legalised function, with all that is decided about it before the C-family or the LLVM emitter starts.
struct GpuKernel {
  struct Array {
    bool is_used = false;
    bool is_written = false;
    bool is_restricted = false;  // Nothing else reaches it while a unit runs.
    std::uint32_t alignment = 1;
  };

  // Legalises a function from `ir::prepare`. The target and the options must outlive the result.
  GpuKernel(const ir::Function& prepared, const Target& chosen, const CompileOptions& given);

  // The lanes of the last plane, or nothing if it is whole.
  [[nodiscard]] std::optional<std::uint64_t> partial_plane_mask() const;

  // Whether a load is to take an element of zeros for its buffer where its guard fails; see `ir::clamp_guarded_loads`.
  [[nodiscard]] bool picks_address(const ir::Node& access) const;

  // How to launch it. `has_dynamic_shared` says that a launch, and not the code, sizes the shared block.
  [[nodiscard]] EntryPoint entry_point(bool has_dynamic_shared) const;

  const Target& target;
  const CompileOptions& options;
  bool is_placed_by_planes;  // See `Lowering::Planes::numbered`.
  std::vector<ir::MatrixInstruction> matrix_instructions;
  std::string symbol;
  ir::Function function;
  std::optional<ir::InteriorBox> interior_box;  // Its parameters are the function's last.
  ArgumentLayout arguments;
  ir::ResourceTable<Array> arrays;
  ir::NodeTable<bool> is_volatile;               // Of a load.
  std::optional<ir::SharedLayout> shared_block;  // Nothing if each shared array is declared by itself.
  std::uint64_t shared_bytes = 0;

  // A second entry point with the same parameters, for a launch whose cubes are all in the interior. It may be null.
  std::shared_ptr<GpuKernel> interior_entry;

 private:
  void adopt(ir::Function legalised, std::uint64_t separate_shared_bytes);
};

}  // namespace kiln::codegen
