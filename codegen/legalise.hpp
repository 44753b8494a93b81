#pragma once

#include "codegen/emit/gpu_kernel.hpp"

namespace kiln::codegen {

// The members of `GpuKernel` that the passes make.
struct Lowered {
  ir::Function function{};
  bool is_placed_by_planes = false;
  std::optional<ir::InteriorBox> interior_box{};
  std::optional<ir::Function> interior_only{};
};

// Runs the passes and expansions that the profile calls for.
Lowered lower_for_gpu(const ir::Function& function, const GpuProfile& profile, const Specialisation& specialisation,
                      Transcript* transcript);

// The buffers that may share memory with another.
ir::ResourceTable<bool> overlapping_buffers(const ir::Function& function, const Specialisation& specialisation);

}  // namespace kiln::codegen
