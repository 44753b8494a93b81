#pragma once

#include "codegen/expansions/atomics.hpp"
#include "codegen/expansions/small_floats.hpp"
#include "ir/pipeline.hpp"

namespace kiln::codegen {

// What a graphics driver can be trusted with.
struct ShaderArithmetic {
  ir::SmallFloatSupport small_floats = [](ir::Op, ir::Scalar) { return false; };
  ir::AtomicSupport float_atomics = [](ir::Op, const ir::Resource&) { return false; };
  bool has_packed_dot = false;
  bool has_wide_types = true;  // f64 and 64-bit integers.
  bool fuses_fma = true;
  bool rounds_f64 = true;
  bool respects_zeros = true;
  bool keeps_order = true;  // It can be told not to reassociate.
};

// The expansions that SPIR-V and WGSL share, for a function that has been through `ir::optimise`. It leaves scalars.
void expand_shader_arithmetic(ir::Pipeline& pipeline, const ShaderArithmetic& driver);

}  // namespace kiln::codegen
